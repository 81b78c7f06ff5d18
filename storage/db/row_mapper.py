"""Loads and saves records through prepared statements, for the three tables that every message touches.

For these tables the ORM session would cost more than all of a ticket's other queries together. The session does not
track the records, so a caller that changes one must save it explicitly.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Generic, TypeVar, cast

from sqlalchemy import Boolean, TypeDecorator, bindparam, inspect, update

from storage.db.database import Transaction
from storage.db.prepared import PreparedStatement, build_insert
from storage.schema import Record

RecordT = TypeVar("RecordT", bound=Record)
MAX_CACHED_STATEMENTS = 256


class RowMapper(Generic[RecordT]):
    """Maps rows to `record_class`, whose attributes must have the same names as its columns."""

    def __init__(self, record_class: type[RecordT]) -> None:
        Record.registry.configure()
        self._record_class = record_class
        self._mapper = inspect(record_class)
        self.columns = list(self._mapper.columns)
        self._column_names = [column.name for column in self.columns]
        self._boolean_column_names = [column.name for column in self.columns if isinstance(column.type, Boolean)]
        self._custom_types = {
            column.name: column.type for column in self.columns if isinstance(column.type, TypeDecorator)
        }
        self._get_statement = lru_cache(MAX_CACHED_STATEMENTS)(self._prepare_statement)

    def load_record(self, transaction: Transaction, row: Sequence[Any]) -> RecordT:
        """Build a record from `row`, which holds the driver's values in the order of `columns`."""
        dialect = transaction.connection.dialect
        values = dict(zip(self._column_names, row, strict=True))
        for name in self._boolean_column_names:
            values[name] = bool(values[name])
        for name, column_type in self._custom_types.items():
            values[name] = column_type.process_result_value(values[name], dialect)
        record = cast(RecordT, self._mapper.class_manager.new_instance())
        vars(record).update(values)
        return record

    def get_values(self, record: RecordT) -> dict[str, Any]:
        attributes = vars(record)  # in a new record, this lacks the attributes that were left at their defaults
        return {name: attributes[name] if name in attributes else getattr(record, name) for name in self._column_names}

    def insert_record(self, transaction: Transaction, record: RecordT) -> None:
        """Insert `record` and set its `id`."""
        values = self.get_values(record)
        vars(record).update(values)
        if values["id"] is None:
            del values["id"]
        statement = self._get_statement(tuple(values), is_insert=True)
        [(record_id,)] = statement.execute(transaction, **self._serialize_values(transaction, values))
        vars(record)["id"] = record_id

    def update_record(self, transaction: Transaction, record: RecordT, original_values: dict[str, Any]) -> None:
        """Write only the columns that differ from `original_values`, preserving concurrent changes to the others."""
        changes = {name: value for name, value in self.get_values(record).items() if value != original_values.get(name)}
        if changes:
            statement = self._get_statement(tuple(changes), is_insert=False)
            statement.execute(transaction, id=original_values["id"], **self._serialize_values(transaction, changes))

    def _serialize_values(self, transaction: Transaction, values: dict[str, Any]) -> dict[str, Any]:
        dialect = transaction.connection.dialect
        return values | {
            name: self._custom_types[name].process_bind_param(values[name], dialect)
            for name in values.keys() & self._custom_types.keys()
        }

    def _prepare_statement(self, column_names: tuple[str, ...], *, is_insert: bool) -> PreparedStatement:
        id_column = self._mapper.columns["id"]
        if is_insert:
            return PreparedStatement(build_insert(self._record_class, *column_names).returning(id_column))
        parameters: dict[str, Any] = {name: bindparam(name) for name in column_names}
        return PreparedStatement(update(self._record_class).where(id_column == bindparam("id")).values(parameters))
