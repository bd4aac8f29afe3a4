"""The transaction in which a post is claimed or saved, and the plain SQL that it runs.

People wait on these statements after every post, and the ORM takes ten times as long to build one as to run it.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import datetime
from typing import Any

import orjson
from django.db import connection, transaction

_turn = threading.RLock()


@contextmanager
def write_turn() -> Iterator[None]:
    """SQLite has one writer, and its waiters sleep in steps of up to 100 ms. Threads that queue here wake at once."""
    with _turn if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


def lock_post(pk: int) -> None:
    """Keep others from changing the post's labels until the transaction ends. SQLite's has locked everything."""
    if connection.features.has_select_for_update:
        first_row("SELECT id FROM annotate_post WHERE id = %(id)s FOR NO KEY UPDATE", {"id": pk})


def execute(sql: str, values: Mapping[str, Any]) -> int:
    """Return how many rows changed."""
    with connection.cursor() as cursor:
        cursor.execute(sql, _all_adapted(values))
        return cursor.rowcount


def first_row(sql: str, values: Mapping[str, Any]) -> tuple[Any, ...] | None:
    with connection.cursor() as cursor:
        cursor.execute(sql, _all_adapted(values))
        return cursor.fetchone()


def _all_adapted(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: _adapted(value) for name, value in values.items()}


def _adapted(value: Any) -> Any:
    if isinstance(value, datetime):
        return connection.ops.adapt_datetimefield_value(value)
    return orjson.dumps(value, default=list).decode() if isinstance(value, list) else value
