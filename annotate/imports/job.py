"""Starting an import, and its job: read and check everything, then store it all or nothing."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from annotate.blobs import delete_uploads, open_blob, write_blob
from annotate.imports.hooks import IMPORT
from annotate.imports.models import Import
from annotate.imports.report import Report
from annotate.imports.store import store
from annotate.jobs.queue import start_job
from annotate.jobs.work import Work, run_here
from annotate.models import Blob, Job, Member, Project
from medlabel.errors import Conflict, UserError
from medlabel.formats import limits
from medlabel.formats.options import ReadOptions
from medlabel.formats.post_store import PostStore
from medlabel.formats.posts import read_posts
from medlabel.formats.records import Source
from medlabel.formats.sources import from_paths


def receive(member: Member, files: Sequence[File]) -> Import:
    """Keep uploaded files until they are imported or discarded, or an hour has passed."""
    if not files:
        raise UserError("Choose a file to import.")
    name = _name([str(file.name) for file in files])
    limits.check_size(name, sum(file.size for file in files))
    uploads = [
        write_blob(Blob(project=member.project, name=str(file.name)[-255:], upload=True), file).pk for file in files
    ]
    options = asdict(ReadOptions(mask=member.project.mask_identifiers))
    return Import.objects.create(
        project=member.project, name=name, uploads=uploads, options=options, started_by=member.name
    )


def start(member: Member, record: Import, options: ReadOptions, retry: bool = False) -> None:
    """Queue the import. With `retry`, its files outlast a failure, so that other options can be tried."""
    with transaction.atomic():
        record.refresh_from_db(from_queryset=Import.objects.select_for_update())
        if record.status in ("running", "done", "undone"):
            raise Conflict("These files are imported already, or on their way.")
        uploaded(record)
        record.options, record.report = asdict(options), None
        record.job = start_job(member.project, IMPORT, {"import": record.pk, "retry": retry}, by=member.name)
        record.save()


def discard(record: Import) -> None:
    if record.status in ("running", "done", "undone"):
        raise Conflict("Only files that were not imported can be discarded. Cancel or undo the import instead.")
    delete_uploads(_uploads(record))
    record.delete()


def import_paths(
    project: Project, paths: Sequence[Path], options: ReadOptions, report: Callable[[str], None] | None = None
) -> dict[str, Any]:
    """Import files from this machine's disk, in this process, and return the report."""
    names = [source.container or source.name for source in from_paths(paths)]
    record = Import.objects.create(project=project, name=_name(list(dict.fromkeys(names))), options=asdict(options))
    params = {"import": record.pk, "paths": [path.absolute().as_uri() for path in paths]}
    return run_here(project, IMPORT, params, report).result or {}


def _name(names: Sequence[str]) -> str:
    return ", ".join(names[:3])[:230] + (f" and {len(names) - 3:,} more" if len(names) > 3 else "")


def _uploads(record: Import) -> QuerySet[Blob]:
    return Blob.objects.filter(project=record.project_id, pk__in=record.uploads).order_by("pk")


def has_files(record: Import) -> bool:
    return bool(record.uploads) and _uploads(record).count() == len(record.uploads)


def uploaded(record: Import) -> list[Source]:
    if not has_files(record):
        raise UserError("These files are no longer kept. Upload them again.")
    return [Source(upload.name, partial(open_blob, upload)) for upload in _uploads(record)]


def run(work: Work) -> dict[str, Any]:
    record = Import.objects.get(pk=work.params["import"])
    if not record.stored:  # else the worker was killed after the transaction, and all is done
        record.job = work.job
        record.save(update_fields=["job"])
        report = Report()
        try:
            with _read(work, record, report) as stage:
                work.progress(0.8, f"Storing {len(stage):,} posts")
                store(work, record, stage, report)
        except UserError:
            Import.objects.filter(pk=record.pk).update(report=report.as_json())
            raise
        except (sqlite3.OperationalError, OSError) as error:
            raise UserError(f"Nothing was imported, because a disk is full or unreadable: {error}.") from error
    return record.report or {}


def _read(work: Work, record: Import, report: Report) -> PostStore:
    project = work.project
    paths = [
        Path(unquote(uri.removeprefix("file://"), errors="surrogateescape")) for uri in work.params.get("paths", ())
    ]
    work.progress(0, "Reading and checking")
    try:
        return read_posts(
            from_paths(paths) if paths else uploaded(record),
            ReadOptions(**record.options),
            list(project.span_classes.values()),
            active=project.classes,
            account=report,
            author_key=project.author_key,
            progress=lambda share: work.progress(0.7 * share),
        )
    except UserError as error:
        raise UserError(f"Nothing was imported. {error}") from error


def ended(job: Job) -> None:
    """Uploads are not masked, so they go as soon as they can."""
    record = Import.objects.filter(pk=job.params["import"]).first()
    if record and not (job.params.get("retry") and job.status == Job.Status.FAILED):
        delete_uploads(_uploads(record))
