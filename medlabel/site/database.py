"""Creating and upgrading the database's tables."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder

OWN_APPS = ("medlabel.site", "annotate", "training", "findings")
ADVISORY_LOCK = int.from_bytes(b"medlabel")


def migrate() -> None:
    known, applied = _migration_names(), MigrationRecorder(connection).applied_migrations().keys()
    own = {app.label for app in apps.get_app_configs() if app.name in OWN_APPS}
    if any(app in own for app, _ in applied - known):
        raise ImproperlyConfigured("A later medlabel has upgraded this database. Install that version to use it.")
    if known - applied:
        with _alone():
            executor = MigrationExecutor(connection)  # whoever held the lock may have done it all
            executor.migrate(executor.loader.graph.leaf_nodes())


def _migration_names() -> set[tuple[str, str]]:
    """Go by the files' names. Loading them all would slow every command, and stay in the server's memory."""
    files = ((app, path) for app in apps.get_app_configs() for path in Path(app.path).glob("migrations/[0-9]*.py"))
    return {(app.label, path.stem) for app, path in files}


@contextmanager
def _alone() -> Iterator[None]:
    """Keep two first commands, on one machine or on several, from both migrating."""
    from filelock import FileLock

    if connection.vendor == "sqlite":
        with FileLock(settings.HOME / "migrate.lock"):
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [ADVISORY_LOCK])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s)", [ADVISORY_LOCK])
