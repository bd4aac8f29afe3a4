"""The `medlabel` command, which is also `python manage.py`."""

import os
import sys

import django
from django.conf import settings
from django.core.management import call_command, execute_from_command_line, get_commands
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import FileLock

OWN_APPS = ("medlabel", "annotate", "training")


def is_migrated() -> bool:
    executor = MigrationExecutor(connection)
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


def migrate() -> None:
    """Create or upgrade the database. The lock keeps two first commands from both doing it."""
    if not is_migrated():
        with FileLock(settings.HOME / "migrate.lock"):
            call_command("migrate", verbosity=0, skip_checks=True)


def main() -> None:
    os.umask(0o077)  # posts are health data: whatever we write is private to its owner
    os.environ["DJANGO_SETTINGS_MODULE"] = "medlabel.settings"
    django.setup()
    if len(sys.argv) > 1 and get_commands().get(sys.argv[1]) in OWN_APPS:
        migrate()
    execute_from_command_line(["medlabel", *sys.argv[1:]])
