"""What erased rows leave behind: caches on any machine, and bytes in the database's files."""

import logging
import shutil
from datetime import datetime
from pathlib import Path

from django.db import OperationalError, connection

from annotate.models.projects import Erasure
from medlabel.home import home, project_cache

logger = logging.getLogger(__name__)

READERS_MS = 3000  # how long to wait for those who still read the old pages; savers wait with us


def remove_traces() -> None:
    """Erasing calls this, and so does every worker now and then: for its own disk, and in case of a crash."""
    drop_caches()
    if _log_marker().exists():
        empty_log()
    pending = list(Erasure.objects.filter(scrubbed=False).values_list("pk", flat=True))
    if pending and not connection.in_atomic_block and _scrub():
        Erasure.objects.filter(pk__in=pending).update(scrubbed=True)


def drop_caches() -> None:
    handled = home() / "cache" / "projects" / "erasures"
    for pk, project_id in Erasure.objects.values_list("pk", "project_id"):
        if not (handled / str(pk)).exists():
            shutil.rmtree(project_cache(project_id), ignore_errors=True)
            handled.mkdir(exist_ok=True)
            (handled / str(pk)).touch()


def drop_cache_if_erased(project_id: int, since: datetime) -> None:
    """For a job that an erasure has stopped: it may have cached more before it noticed."""
    if Erasure.objects.filter(project_id=project_id, created__gte=since).exists():
        shutil.rmtree(project_cache(project_id), ignore_errors=True)


def _scrub() -> bool:
    if connection.vendor != "sqlite":
        return True  # PostgreSQL's files are its own: autovacuum and the log's recycling reuse the space
    try:
        # secure_delete zeroes a deleted row, but not the copies left when it moved between pages, nor the log.
        if not empty_log():
            return False
        with connection.cursor() as cursor:
            cursor.execute("VACUUM")
        return empty_log()
    except OperationalError:
        logger.exception("The database file could not be rewritten after an erasure. It will be tried again.")
        return False


def empty_log() -> bool:
    """Cut SQLite's log, which holds deleted rows, to nothing. If a reader is in the way, a worker tries again."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        return False
    _log_marker().touch(0o600)
    with connection.cursor() as cursor:
        (usual,) = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {READERS_MS}")
        try:
            busy, *_ = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual}")
    if not busy:
        _log_marker().unlink(missing_ok=True)
    return not busy


def _log_marker() -> Path:
    return home() / "log-to-empty"
