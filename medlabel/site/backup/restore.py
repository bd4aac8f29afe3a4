"""Loading a backup: the empty tables go back to the backup's release, are filled, and are migrated as usual."""

import json
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from annotate.bulk import insert_rows
from annotate.jobs.kinds import Queue
from annotate.jobs.queue import cancel_job
from annotate.models import Job
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.home import home
from medlabel.site.backup.archive import APPS, MANIFEST, batch_size, is_unused, tables
from medlabel.site.database import migrate


def restore_backup(path: Path) -> None:
    if not is_unused():
        raise UserError(
            "This database already has projects or accounts, and restoring never overwrites them. "
            "Set MEDLABEL_HOME to a new folder, or DATABASE_URL to an empty database."
        )
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            _load(archive, manifest["columns"], _rewind(manifest))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError, IntegrityError) as error:
        raise UserError(f"{path} is damaged, or is not a medlabel backup. Nothing was restored.") from error
    except DataError as error:  # SQLite keeps a text of any length, and PostgreSQL does not
        reason = str(error).splitlines()[0]
        raise UserError(f"This database refuses a value in {path}: {reason}. Nothing was restored.") from error
    finally:
        migrate()
    shutil.rmtree(home() / "cache" / "projects", ignore_errors=True)  # it knows projects by their ids
    for job in Job.objects.filter(queue=Queue.LANGUAGE_MODEL, status__in=Job.ACTIVE):
        cancel_job(job)  # posts leave a site only when its own manager asks


def _rewind(manifest: dict[str, Any]) -> Apps:
    """Undo the migrations that the backup has not had, and return the models as they were then."""
    executor = MigrationExecutor(connection)
    had = [tuple(key) for key in manifest["migrations"]]
    if not set(had) <= executor.loader.graph.nodes.keys():
        raise UserError(f"This backup is from a later medlabel, {manifest['version']}. Upgrade, then restore it.")
    every = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    later = [step for step, _ in every if step.app_label in APPS and (step.app_label, step.name) not in had]
    return executor.migrate([], plan=[(step, True) for step in reversed(later)]).apps


@transaction.atomic
def _load(archive: zipfile.ZipFile, columns: dict[str, list[str]], apps: Apps) -> None:
    by_label = tables(apps)
    for model in by_label.values():  # an unused site can have rows, such as the link to its first account
        connection.cursor().execute(f"DELETE FROM {connection.ops.quote_name(model._meta.db_table)}")
    for label, names in columns.items():  # in any order: foreign keys are checked on commit
        model = by_label[label]
        with archive.open(f"{label}.jsonl") as entry:
            for batch in batches(_rows(entry, model, names), batch_size(model)):
                insert_rows(model, names, batch)
    for statement in connection.ops.sequence_reset_sql(no_style(), list(by_label.values())):
        connection.cursor().execute(statement)


def _rows(entry: IO[bytes], model: type[models.Model], names: list[str]) -> Iterator[list[Any]]:
    fields = {field.name: field for field in model._meta.concrete_fields}
    as_text = (models.DateField, models.BinaryField)
    parsers = [(at, fields[name].to_python) for at, name in enumerate(names) if isinstance(fields[name], as_text)]
    for line in entry:
        row = json.loads(line)
        for at, parse in parsers:
            row[at] = parse(row[at])
        yield row
