"""Making writers take turns: on a post that is claimed or saved, and on a whole project."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.db import connection, transaction

from annotate.sql import rows, sqlite_pragma

_sqlite_writer = threading.RLock()


@contextmanager
def write_transaction(durable: bool = True) -> Iterator[None]:
    """SQLite has one writer, and its waiters sleep in steps of up to 100 ms. Threads that queue here wake at once.

    One that is not `durable` keeps nobody waiting for the disk. A power cut before the next save may undo it.
    """
    with ExitStack() as stack:
        if connection.vendor == "sqlite":
            stack.enter_context(_sqlite_writer)
            if not (durable or connection.in_atomic_block):
                stack.enter_context(sqlite_pragma("synchronous", "NORMAL"))
        with transaction.atomic():
            yield


def lock_post(pk: int) -> None:
    """Keep others from changing the post's labels until the transaction ends. SQLite's has locked everything."""
    if connection.features.has_select_for_update:
        rows("SELECT id FROM annotate_post WHERE id = %(id)s FOR NO KEY UPDATE", id=pk)


def lock_project(pk: int) -> None:
    """Make whoever else locks the project wait until the transaction ends. Saves of posts do not wait for it."""
    if connection.features.has_select_for_update:
        rows("SELECT id FROM annotate_project WHERE id = %(id)s FOR NO KEY UPDATE", id=pk)
