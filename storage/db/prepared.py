"""Precompiled statements for the queries that every message runs, at about a tenth of SQLAlchemy's usual cost."""

from typing import Any

from sqlalchemy import ClauseElement, Dialect, bindparam, insert
from sqlalchemy.dialects import sqlite

from storage.db.database import Transaction


class PreparedStatement:
    """A statement that is compiled once for each dialect and executed on the driver's cursor.

    It applies no type conversion, so it suits only plain columns, and it does not flush the ORM session.
    """

    def __init__(self, statement: ClauseElement) -> None:
        self._statement = statement
        self._compiled_by_dialect: dict[str, tuple[str, dict[str, Any]]] = {}
        self._returns_rows: bool | None = None  # cached, because psycopg builds `description` anew on each access

    def execute(self, transaction: Transaction, **parameters: Any) -> list[Any]:
        """Execute the statement with the bind `parameters` and return its rows, if it has any."""
        dialect, connection = transaction.connection.dialect, transaction.connection.connection
        sql, constants = self._compiled_by_dialect.get(dialect.name) or self._compile_statement(dialect)
        # One cursor for each statement and connection: psycopg keeps its type adapters while the query stays the same.
        cursor = connection.info.get(self) or connection.info.setdefault(self, connection.cursor())
        cursor.execute(sql, constants | parameters)
        if self._returns_rows is None:
            self._returns_rows = cursor.description is not None
        return list(cursor.fetchall()) if self._returns_rows else []

    def _compile_statement(self, dialect: Dialect) -> tuple[str, dict[str, Any]]:
        compiled = self._statement.compile(
            dialect=sqlite.dialect(paramstyle="named") if dialect.name == "sqlite" else dialect
        )
        constants = {name: value for name, value in (compiled.params or {}).items() if value is not None}
        return self._compiled_by_dialect.setdefault(dialect.name, (str(compiled), constants))


def build_insert(table: Any, *column_names: str) -> Any:
    """Return an INSERT into `table` with one bind parameter named after each of `column_names`."""
    return insert(table).values({name: bindparam(name) for name in column_names}).inline()
