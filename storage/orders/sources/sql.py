"""The read-only adapter for the shop's own database. It runs the queries in the mapping's [sql] section."""

import asyncio
import re
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from sqlalchemy import Engine, NullPool, TextClause, create_engine, event, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, InterfaceError, OperationalError, SQLAlchemyError

from graph.domain.order import Order
from graph.errors import SetupError, UnavailableError
from storage.file_readers import format_cell
from storage.orders.buyer_query import BuyerQuery
from storage.orders.mapping import OrderMapping
from storage.orders.numbers import list_spellings
from storage.orders.report import SourceReport
from storage.orders.source import MisconfiguredError, OrderSource
from storage.orders.tabular.order_table import OrderTable

DATABASE_TIMEOUT = 15  # Applies to connecting and to each query.
MAX_ROWS = 20_000
_MAX_CONNECTIONS = 4
_PARAMETERS_BY_QUERY = {
    "order": {"number"},
    "by_phone": {"phone", "phone_like"},
    "by_telegram_id": {"telegram_id"},
    "by_buyer": {"buyer_like"},
    "all": set(),
}
_MISSING_QUERY_NOTES = {
    "by_phone": (
        "There is no sql.by_phone query, so a customer has to give the order's number, "
        "and a phone that unrelated buyers share is detected only after it has proven several of their orders."
    ),
    "all": "Add a query sql.all to have the orders and their phones counted.",
}
_TYPE_MISMATCH_SQLSTATES = ("22P02", "22003")  # PostgreSQL raises these for `id = 'WC-1'` on an integer column.
_LOGIN_ERRORS = ("authentication failed", "does not exist", "no password supplied", "pg_hba.conf", "Access denied")
_UNKNOWN_COLUMN = re.compile("no such column|^column .+ does not exist|Unknown column")  # SQLite, PostgreSQL, MySQL
_SQL_TOKEN = re.compile(r"""'[^']*'|--.*|/\*[\s\S]*?\*/|`[^`]*`|\[[^\]]*\]|"((?:[^"]|"")*)\"""")
_SQLITE_SETUP_ERRORS = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOTADB)


class SqlOrderSource(OrderSource):
    poll_delay = 0.05

    def __init__(self, url: str, password: str | None, mapping: OrderMapping) -> None:
        self._engine = _create_read_only_engine(url, password)
        if mapping.sql is None:
            raise SetupError("ORDERS_MAPPING: a SQL source needs a file with an `order` query under [sql].")
        self._queries = {name: self._prepare_query(query) for name, query in mapping.sql if query}
        for name, query in self._queries.items():
            _validate_parameters(name, query)
        self.can_find_by_phone = "by_phone" in self._queries
        self._mapping = mapping
        # A dedicated executor keeps an unresponsive database from blocking the default one.
        self._executor = ThreadPoolExecutor(_MAX_CONNECTIONS, "orders")
        self._problems: dict[str, str] = {}
        self._reported_problem_count = 0

    async def get_order(self, number: str) -> Order | None:
        spellings = list_spellings(number)
        if spellings:
            spellings.append(f"#{spellings[0]}")
        for spelling in spellings:
            table = await self._run_query("order", number=spelling)
            if table and (order := table.get_order(number)):
                return order
        return None

    async def find_by_phone(self, phone: str) -> list[Order]:
        table = await self._run_query("by_phone", phone=phone, phone_like=f"%{'%'.join(phone[-7:])}%")
        return table.find_by_phone(phone) if table else []

    async def find_by_telegram_id(self, telegram_id: int) -> list[Order]:
        table = await self._run_query("by_telegram_id", telegram_id=str(telegram_id))
        return table.find_by_telegram_id(telegram_id) if table else []

    async def find_by_buyer(self, query: BuyerQuery) -> list[Order]:
        if "by_buyer" not in self._queries:
            return await super().find_by_buyer(query)
        table = await self._run_query("by_buyer", buyer_like=f"%{query.longest_word}%")
        return await asyncio.to_thread(table.find_by_buyer, query) if table else []

    async def check_connection(self) -> None:
        await asyncio.gather(
            self._run_query("order", number="0"), self.find_by_phone("+10000000000"), self.find_by_telegram_id(0)
        )

    async def refresh_orders(self) -> list[str]:
        new_problems = list(self._problems.values())[self._reported_problem_count :]
        self._reported_problem_count = len(self._problems)
        return new_problems

    async def build_report(self) -> SourceReport:
        await self.check_connection()
        notes = tuple(note for name, note in _MISSING_QUERY_NOTES.items() if name not in self._queries)
        table = await self._fetch_sample()
        if table is None:
            return SourceReport("SQL", notes=notes)
        report = await asyncio.to_thread(table.build_report, "SQL")
        if "all" not in self._queries:
            return SourceReport(
                "SQL", columns=report.columns, unread_columns=report.unread_columns, notes=report.notes + notes
            )
        order_count = report.order_count if table.row_count < MAX_ROWS else None
        return replace(report, order_count=order_count, notes=report.notes + notes)

    async def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._engine.dispose()

    async def _infer_phone_country(self) -> str | None:
        table = await self._fetch_sample()
        return await asyncio.to_thread(table.infer_phone_country) if table is not None else None

    async def _fetch_sample(self) -> OrderTable | None:
        """Return the result of the query `all` or, without one, a table that has only the columns."""
        return await (self._run_query("all") if "all" in self._queries else self._run_query("order", number="0"))

    def _prepare_query(self, query: str) -> TextClause:
        """SQLite reads a double-quoted name that is not a column as a string, but rejects one in backticks."""
        return text(_SQL_TOKEN.sub(_requote_identifier, query) if self._engine.name == "sqlite" else query)

    async def _run_query(self, name: str, **parameters: str) -> OrderTable | None:
        """Run the query `name` in the executor and record its data problems. Return None if it is not configured."""
        if name not in self._queries:
            return None
        loop = asyncio.get_running_loop()
        try:
            table = await loop.run_in_executor(self._executor, self._fetch_table, name, parameters)
        except MisconfiguredError as error:
            self._problems.setdefault(f"sql.{name}", str(error))  # The schema can change while the bot runs.
            raise
        if table is not None:
            for kind, problem in table.problems.items():
                self._problems.setdefault(kind, problem)
        return table

    def _fetch_table(self, name: str, parameters: dict[str, str]) -> OrderTable | None:
        """Run the query `name` and parse its rows. Return None if a parameter does not fit its column's type."""
        try:
            # The transaction is rolled back when the block exits.
            with self._engine.connect() as connection:
                options = {"stream_results": name == "all"}
                with connection.execute(self._queries[name], parameters, execution_options=options) as result:
                    if not result.returns_rows:
                        raise MisconfiguredError(f"ORDERS_MAPPING: the query sql.{name} must be a SELECT.")
                    header, rows = list(result.keys()), list(islice(result, MAX_ROWS))
            if len(rows) == MAX_ROWS and name != "all":
                raise MisconfiguredError(f"The query sql.{name} returns {MAX_ROWS:,} rows or more. Check its WHERE.")
            numbered_rows = ((row_number, list(map(format_cell, row))) for row_number, row in enumerate(rows, 1))
            return OrderTable(f"sql.{name}", header, numbered_rows, self._mapping)
        except SetupError as error:
            raise MisconfiguredError(str(error)) from None
        except DBAPIError as error:
            message = str(error.orig).partition("\n")[0]
            is_about_parameter = any(f'"{value}"' in message for value in parameters.values())
            if is_about_parameter and getattr(error.orig, "sqlstate", None) in _TYPE_MISMATCH_SQLSTATES:
                return None
            if _UNKNOWN_COLUMN.search(message):
                explanation = f"names a column that the database does not have ({message})"
                raise MisconfiguredError(f"ORDERS_MAPPING: the query sql.{name} {explanation}.") from None
            error_class = MisconfiguredError if _is_configuration_error(error, message) else UnavailableError
            raise error_class(f"The orders database failed on sql.{name}: {message}") from None
        except SQLAlchemyError as error:
            raise UnavailableError(f"The orders database failed on sql.{name} ({type(error).__name__}).") from None


def _requote_identifier(token: re.Match[str]) -> str:
    """Return `token` in backticks if it is a double-quoted identifier, and unchanged otherwise."""
    return token[0] if token[1] is None else "`" + token[1].replace('""', '"').replace("`", "``") + "`"


def _validate_parameters(name: str, query: TextClause) -> None:
    """Raise `SetupError` if `query` uses a parameter that the query `name` does not offer, or none that it does."""
    used_parameters, allowed_parameters = set(query.compile().params), _PARAMETERS_BY_QUERY[name]
    if not used_parameters <= allowed_parameters or (allowed_parameters and not used_parameters):
        expected = " or ".join(f":{parameter}" for parameter in sorted(allowed_parameters)) or "no parameter"
        raise SetupError(f"ORDERS_MAPPING: the query sql.{name} must use {expected}, unquoted, and nothing else.")


def _is_configuration_error(error: DBAPIError, message: str) -> bool:
    """Return True if `error` comes from a wrong query, path or login, and False if it comes from an outage."""
    if code := getattr(error.orig, "sqlite_errorcode", None):
        return code in _SQLITE_SETUP_ERRORS
    if isinstance(error, OperationalError | InterfaceError):
        return any(phrase in message for phrase in _LOGIN_ERRORS)
    return True


def _create_read_only_engine(address: str, password: str | None) -> Engine:
    options: dict[str, Any] = {"pool_size": _MAX_CONNECTIONS, "pool_pre_ping": True, "hide_parameters": True}
    try:
        url = make_url(address)
        backend = url.get_backend_name()
        if backend == "sqlite":
            path = Path(url.database or "").expanduser().resolve()
            if not path.is_file():
                raise SetupError(f"ORDERS_SOURCE: there is no file {path}. An absolute path takes four slashes.")
            return _create_sqlite_engine(path)
        url = url.set(password=password) if password else url
        if backend in ("postgres", "postgresql"):
            url = url.set(drivername="postgresql+psycopg").update_query_dict({"connect_timeout": str(DATABASE_TIMEOUT)})
            engine = create_engine(url, execution_options={"postgresql_readonly": True}, **options)
            timeout_statement = f"SET LOCAL statement_timeout = {DATABASE_TIMEOUT * 1000}"
            event.listen(engine, "begin", lambda connection: connection.exec_driver_sql(timeout_statement))
            return engine
        engine = create_engine(url, **options)
    except ImportError as error:
        raise SetupError(f"ORDERS_SOURCE: this database needs the Python package {error.name}. Install it.") from None
    except (ArgumentError, ValueError):
        raise SetupError("ORDERS_SOURCE is not a known kind of address. See docs/orders.md for the forms.") from None
    if backend in ("mysql", "mariadb"):
        read_only_statement = "SET SESSION TRANSACTION READ ONLY"
        event.listen(engine, "connect", lambda connection, _: connection.cursor().execute(read_only_statement))
    return engine


def _create_sqlite_engine(path: Path) -> Engine:
    def open_connection() -> sqlite3.Connection:
        connection = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True, timeout=DATABASE_TIMEOUT)
        deadline = time.monotonic() + DATABASE_TIMEOUT
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        return connection

    # Each query opens its own connection, because a pooled one would keep reading a file that has been replaced.
    return create_engine("sqlite://", creator=open_connection, poolclass=NullPool, hide_parameters=True)
