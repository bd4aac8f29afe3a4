"""Plain SQL, for the statements that people wait on after every post.

The ORM takes ten times as long to build such a statement as the database takes to run it.
"""

from collections.abc import Iterable, Mapping
from datetime import datetime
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


def first_row(model: type[M], where: str, **values: Any) -> M | None:
    """Return a row through Django's `raw`, which takes a third of the time of `get`."""
    return next(iter(model._default_manager.raw(f"SELECT * FROM {model._meta.db_table} WHERE {where}", values)), None)


def listed(ids: Iterable[int]) -> str:
    """Return the ids as the inside of an IN list."""
    return ", ".join(str(int(pk)) for pk in ids)


def _adapted(connection: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    def adapted(value: Any) -> Any:
        if isinstance(value, datetime):
            return connection.ops.adapt_datetimefield_value(value)
        return orjson.dumps(value, default=list).decode() if isinstance(value, list) else value

    return {name: adapted(value) for name, value in values.items()}
