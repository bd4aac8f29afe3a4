"""Plain SQL, for the statements that people wait on after every post.

The ORM takes ten times as long to build such a statement as the database takes to run it.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from typing import Any, TypeVar

import orjson
from django.db import DEFAULT_DB_ALIAS, connections, models

M = TypeVar("M", bound=models.Model)


def execute(sql: str, **values: Any) -> int:
    """Run a statement with `%(name)s` for each value, and return how many rows changed. A list is sent as JSON."""
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, _adapted(cursor.db, values))
        return cursor.rowcount


def rows(sql: str, **values: Any) -> list[tuple[Any, ...]]:
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(sql, _adapted(cursor.db, values))
        return cursor.fetchall()


def listed(ids: Iterable[int]) -> str:
    """Return the ids as the inside of an IN list."""
    return ", ".join(str(int(pk)) for pk in ids)


def find(model: type[M], where: str, **values: Any) -> M | None:
    """Return the one row that meets the condition, as the ORM would have loaded it."""
    connection = connections[DEFAULT_DB_ALIAS]
    select, converters = _reading(model)
    for row in map(list, rows(f"{select} WHERE {where}", **values)):
        for index, convert, column in converters:
            row[index] = convert(row[index], column, connection)
        return model.from_db(DEFAULT_DB_ALIAS, (), row)
    return None


@cache
def _reading(model: type[models.Model]) -> tuple[str, list[tuple[int, Any, Any]]]:
    connection, table = connections[DEFAULT_DB_ALIAS], model._meta.db_table
    columns: list[Any] = [field.get_col(table) for field in model._meta.concrete_fields]
    converters = [
        (index, convert, column)
        for index, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]
    names = ", ".join(connection.ops.quote_name(column.target.column) for column in columns)
    return f"SELECT {names} FROM {table}", converters


def _adapted(connection: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    def adapted(value: Any) -> Any:
        if isinstance(value, datetime):
            return connection.ops.adapt_datetimefield_value(value)
        return orjson.dumps(value, default=list).decode() if isinstance(value, list) else value

    return {name: adapted(value) for name, value in values.items()}
