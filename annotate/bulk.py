"""Writing and reading many rows at the database's speed: `bulk_create` spends ten times as long building objects."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any

import orjson
from django.db import connection, models, transaction
from django.db.models.functions import Cast

from annotate.sql import execute, sqlite_pragma
from medlabel.batches import batches

_WORTH_ANALYSING = 200  # rows


def insert_rows(
    model: type[models.Model],
    fields: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    unique: Sequence[str] = (),
    update: Sequence[str] = (),
) -> None:
    """Insert rows that give `fields` in order; other fields take their defaults. Foreign keys are ids.

    A row that matches another on `unique` overwrites its `update` fields, or is left out if there are none.
    """
    by_name = {field.name: field for field in model._meta.concrete_fields}
    rest = [field for name, field in by_name.items() if name not in fields and not field.primary_key]
    defaults = [field.get_db_prep_save(field.get_default(), connection) for field in rest]
    adapters = [*(_adapter(by_name[name]) for name in fields), *[None] * len(rest)]

    def columns(names: Iterable[str]) -> list[str]:
        return [connection.ops.quote_name(str(by_name[name].column)) for name in names]

    into = f"INSERT INTO {model._meta.db_table} ({', '.join(columns([*fields, *(field.name for field in rest)]))})"
    conflict = ""
    if unique:
        changes = ", ".join(f"{column} = excluded.{column}" for column in columns(update))
        conflict = f"ON CONFLICT ({', '.join(columns(unique))}) DO {f'UPDATE SET {changes}' if update else 'NOTHING'}"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        for batch in batches(rows, 1000):  # Django's SQLite cursor keeps all that one call is given
            places, given = [], []
            every = [*zip(*batch, strict=True), *((default,) * len(batch) for default in defaults)]
            for values, adapt in zip(every, adapters, strict=True):
                if values.count(None) == len(batch):  # SQLite's driver takes five times as long over None as a number
                    places.append("NULL")
                else:
                    places.append("%s")
                    given.append([None if value is None else adapt(value) for value in values] if adapt else values)
            cursor.executemany(f"{into} VALUES ({', '.join(places)}) {conflict}", list(zip(*given, strict=True)))


def update_rows(model: type[models.Model], field: str, rows: Iterable[tuple[Any, int]]) -> None:
    """Set one field of many rows, each given as the value and the row's key."""
    column = model._meta.get_field(field)
    adapt = _adapter(column) or (lambda value: value)  # type: ignore[arg-type]
    table, key = model._meta.db_table, model._meta.pk.column
    sql = f"UPDATE {table} SET {connection.ops.quote_name(field)} = %s WHERE {key} = %s"
    with transaction.atomic(savepoint=False), connection.cursor() as cursor:
        cursor.executemany(sql, [(None if value is None else adapt(value), pk) for value, pk in rows])


def read_json(rows: models.QuerySet[Any], *fields: str) -> Iterator[tuple[Any, ...]]:
    """Stream columns of JSON or numbers that are never NULL, several times as fast as Django parses them."""
    texts = rows.values_list(*(Cast(name, models.TextField()) for name in fields))
    return (tuple(map(orjson.loads, row)) for row in texts.iterator())


def large_cache() -> AbstractContextManager[None]:
    """Let SQLite keep a large write's indexes in memory, which nearly halves the time that others wait for it."""
    return sqlite_pragma("cache_size", -32_000)  # KiB


def refresh_statistics(changed: int, *tables: type[models.Model]) -> None:
    """Tell PostgreSQL's planner of a change to so many rows, once it is committed.

    Left alone, it learns of them when a tenth of the table has changed. Until then it takes a new project for a
    single row, and may join its posts in a way that takes minutes.
    """
    if connection.vendor == "postgresql" and changed >= _WORTH_ANALYSING:
        names = ", ".join(table._meta.db_table for table in tables)
        transaction.on_commit(lambda: execute(f"ANALYZE (SKIP_LOCKED) {names}"), robust=True)


def _adapter(field: models.Field) -> Callable[[Any], Any] | None:
    if isinstance(field, models.JSONField):
        return lambda value: orjson.dumps(value, default=list).decode()
    if isinstance(field, models.BooleanField) and connection.vendor == "sqlite":
        return int  # its driver takes as long over True as over None
    if isinstance(field, models.DateTimeField):
        return connection.ops.adapt_datetimefield_value
    if isinstance(field, models.DateField):
        return connection.ops.adapt_datefield_value
    return None
