"""Making writers take turns: on a post that is claimed or saved, and on a whole project.

SQLite locks everything. On PostgreSQL these rules keep two writers from waiting for each other:

- A claim holds no lock while it waits, and a save holds one post.
- A running job's row is locked before its project, a project before its posts, and a post before its reading.
- Whoever changes many posts locks their project first, or else passes over those that are locked.
- Other rows that two may write at once are locked in the order of their keys.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from annotate.sql import rows, sqlite_pragma

_sqlite_writer = threading.RLock()


@contextmanager
def write_transaction() -> Iterator[None]:
    """SQLite has one writer, and its waiters sleep in steps of up to 100 ms. Threads that queue here wake at once."""
    with _sqlite_writer if connection.vendor == "sqlite" else nullcontext(), transaction.atomic():
        yield


@contextmanager
def claiming() -> Iterator[None]:
    """Write what is nobody's work, by conditional UPDATEs.

    PostgreSQL gets no transaction: in one, an UPDATE that loses its race would keep that row locked while it tries the
    next. SQLite gets one that does not wait for the disk, so a power cut before the next save may undo it.
    """
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with _sqlite_writer, sqlite_pragma("synchronous", "NORMAL"), transaction.atomic():
        yield


def among_locked(select: str, skip_locked: bool = False) -> str:
    """Return the SQL that follows a key in an UPDATE's WHERE: it is one of the rows that this SELECT locks.

    PostgreSQL fills an array once. After IN, with old statistics, it may run the SELECT again for each row.
    """
    if not connection.features.has_select_for_update:
        return f"IN ({select})"
    return f"= ANY(ARRAY({select} FOR NO KEY UPDATE {'SKIP LOCKED' * skip_locked}))"


def locking(found: QuerySet[Any], skip_locked: bool = False) -> QuerySet[Any]:
    """Return the query so that it locks its rows, in the order of their keys. Others may still refer to them."""
    return found.select_for_update(no_key=True, skip_locked=skip_locked, of=["self"]).order_by("pk")


def lock_rows(found: QuerySet[Any]) -> None:
    if connection.features.has_select_for_update:
        list(locking(found).values_list("pk"))


def lock_post(pk: int) -> None:
    """Keep others from changing the post's labels until the transaction ends."""
    _lock_row("annotate_post", pk)


def lock_project(pk: int) -> None:
    """Make whoever else locks the project wait until the transaction ends. Saves of posts do not wait for it."""
    _lock_row("annotate_project", pk)


def _lock_row(table: str, pk: int) -> None:
    if connection.features.has_select_for_update:
        rows(f"SELECT id FROM {table} WHERE id = %(id)s FOR NO KEY UPDATE", id=pk)
