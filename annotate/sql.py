"""Plain SQL, for the statements that people wait on after every post.

The ORM takes ten times as long to build such a statement as the database takes to run it.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from functools import cache, partial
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
    """Return a row as the ORM would load it. Django's `raw` takes three times as long (`benchmarks.plumbing`)."""
    select, convert = _compiled(model)
    for row in convert(rows(f"{select} WHERE {where}", **values)):
        return model.from_db(DEFAULT_DB_ALIAS, (), row)
    return None


@cache
def _compiled(model: type[models.Model]) -> tuple[str, Callable[[Iterable[Any]], Iterable[Any]]]:
    """Return the SELECT of a model's columns, and what turns its rows into Python's values."""
    compiler = model._base_manager.order_by().query.get_compiler(DEFAULT_DB_ALIAS)
    select, _ = compiler.as_sql()
    converters = compiler.get_converters([column for column, _, _ in compiler.select])
    return select, partial(compiler.apply_converters, converters=converters)


@contextmanager
def sqlite_pragma(name: str, value: str | int) -> Iterator[None]:
    """Change a setting of this thread's SQLite connection for a while. On PostgreSQL it does nothing."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.vendor != "sqlite":
        yield
        return
    connection.ensure_connection()
    database = connection.connection
    (usual,) = database.execute(f"PRAGMA {name}").fetchone()
    database.execute(f"PRAGMA {name} = {value}")
    try:
        yield
    finally:
        database.execute(f"PRAGMA {name} = {usual}")


def listed(ids: Iterable[int]) -> str:
    """Return the ids as the inside of an IN list."""
    return ", ".join(str(int(pk)) for pk in ids)


def _adapted(connection: Any, values: Mapping[str, Any]) -> dict[str, Any]:
    def adapted(value: Any) -> Any:
        if isinstance(value, datetime):
            return connection.ops.adapt_datetimefield_value(value)
        return orjson.dumps(value, default=list).decode() if isinstance(value, list) else value

    return {name: adapted(value) for name, value in values.items()}
