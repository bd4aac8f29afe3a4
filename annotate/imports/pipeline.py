"""The life of every import, of posts, terms or a vocabulary: received, started, stored, and perhaps undone."""

import sqlite3
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import IO, Any
from urllib.parse import unquote

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet

from annotate.blobs import delete_uploads, open_blob, write_blob
from annotate.gold import announce
from annotate.imports import terms, vocabularies
from annotate.imports.importer import Importer, UndoPlan
from annotate.imports.kinds import IMPORTS, UNDO
from annotate.imports.posts import store, undo
from annotate.jobs.queue import start_job
from annotate.jobs.work import Work, run_here
from annotate.models import Blob, Import, Job, Member, Project
from medlabel.errors import Conflict, UserError, stale_write
from medlabel.formats import limits
from medlabel.formats.records import Source
from medlabel.formats.sources import from_paths

Kind = Import.Kind

IMPORTERS: dict[str, Importer] = {
    Kind.POSTS: Importer(store.store, undo.plan_undo, undo.remove),
    Kind.TERMS: Importer(terms.store, terms.plan_undo, terms.remove),
    Kind.VOCABULARY: Importer(vocabularies.store, vocabularies.plan_undo, vocabularies.remove),
}
_STARTED = ("running", "done", "undone")


def imports_of(project: Project, kind: str) -> QuerySet[Import]:
    return Import.objects.filter(project=project, kind=kind).select_related("job", "undo_job").order_by("-pk")


def receive(member: Member, kind: str, files: Sequence[File], options: Mapping[str, Any]) -> Import:
    """Keep uploaded files until they are imported or discarded, or an hour has passed."""
    if not files:
        raise UserError("Choose a file to import.")
    for file in files:
        limits.check_size(str(file.name), file.size)
    name = _name(str(file.name) for file in files)
    if kind == Kind.POSTS:
        limits.check_size(name, sum(file.size for file in files))
    project = member.project
    uploads = [write_blob(Blob(project=project, name=str(file.name)[-255:], upload=True), file).pk for file in files]
    fields = {"name": name, "uploads": uploads, "options": options, "started_by": member.name}
    return Import.objects.create(project=project, kind=kind, **fields)


def start(member: Member, record: Import, options: Mapping[str, Any] | None = None, retry: bool = False) -> Import:
    """Queue the import. With `retry`, its files outlast a failure, so that other options can be tried."""
    with transaction.atomic():
        record.refresh_from_db(from_queryset=Import.objects.select_for_update())
        if record.status in _STARTED:
            raise Conflict("These files are imported already, or on their way.")
        uploaded(record)
        record.options, record.report = options or record.options, None
        params = {"import": record.pk, "retry": retry}
        record.job = start_job(member.project, IMPORTS[record.kind], params, by=member.name)
        record.save()
    return record


@transaction.atomic
def discard(record: Import) -> None:
    record.refresh_from_db(from_queryset=Import.objects.select_for_update())
    if record.status in _STARTED:
        raise Conflict("Only files that were not imported can be discarded. Cancel or undo the import instead.")
    delete_uploads(_uploads(record))
    record.delete()


def import_paths(
    project: Project,
    kind: str,
    paths: Sequence[Path],
    options: Mapping[str, Any],
    report: Callable[[str], None] | None = None,
) -> dict[str, Any]:
    """Import files from this machine's disk, in this process, and return the report."""
    name = _name(source.container or source.name for source in _on_disk(kind, paths))
    record = Import.objects.create(project=project, kind=kind, name=name, options=options)
    params = {"import": record.pk, "paths": [path.absolute().as_uri() for path in paths]}
    return run_here(project, IMPORTS[kind], params, report).result or {}


def _on_disk(kind: str, paths: Sequence[Path]) -> list[Source]:
    """Only files of posts have a limit on disk: the UMLS is larger than any upload may be."""
    return from_paths(paths) if kind == Kind.POSTS else [Source(path.name, partial(_open, path)) for path in paths]


def _open(path: Path) -> IO[bytes]:
    return path.open("rb")


def _name(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    listed = ", ".join(distinct[:3])[:230].encode(errors="replace").decode()
    return listed + (f" and {len(distinct) - 3:,} more" if len(distinct) > 3 else "")


def _uploads(record: Import) -> QuerySet[Blob]:
    return Blob.objects.filter(project=record.project_id, upload=True, pk__in=record.uploads).order_by("pk")


def has_files(record: Import) -> bool:
    return bool(record.uploads) and _uploads(record).count() == len(record.uploads)


def uploaded(record: Import) -> list[Source]:
    if not has_files(record):
        raise UserError("These files are no longer kept. Upload them again.")
    return [Source(upload.name, partial(open_blob, upload)) for upload in _uploads(record)]


def run(work: Work) -> dict[str, Any]:
    record = Import.objects.get(pk=work.params["import"])
    if not record.stored:  # else the worker was killed after the last transaction, and all is done
        record.project, record.job = work.project, work.job
        record.save(update_fields=["job"])
        uris = work.params.get("paths", ())
        paths = [Path(unquote(uri.removeprefix("file://"), errors="surrogateescape")) for uri in uris]
        try:
            IMPORTERS[record.kind].store(work, record, _on_disk(record.kind, paths) if paths else uploaded(record))
        except (sqlite3.OperationalError, OSError) as error:
            raise UserError(f"Nothing was imported, because a disk is full or unreadable: {error}.") from error
    return record.report or {}


def ended(job: Job) -> None:
    """Uploads are not masked, so they go as soon as they can. So does what a stopped import had written."""
    record = Import.objects.filter(pk=job.params.get("import")).first()
    if record and record.stored:
        announce(record.project_id)  # its process may have been stopped between the commit and telling the others
    if record and not (job.params.get("retry") and job.status == Job.Status.FAILED):
        delete_uploads(_uploads(record))
    if record and not record.stored and record.kind != Kind.POSTS:  # posts go in by one transaction
        list(IMPORTERS[record.kind].remove(record, transaction.atomic))


def plan_undo(record: Import) -> UndoPlan:
    if record.status != "done":
        raise Conflict("Only an import that is done can be undone.")
    plan = IMPORTERS[record.kind].plan_undo(record)
    goes, stays = ({title: count for title, count in counts.items() if count} for counts in (plan.goes, plan.stays))
    return UndoPlan(goes, stays, plan.worked_on)


@transaction.atomic
def start_undo(member: Member, record: Import, version: str = "") -> Job:
    """Queue the undoing. `version` is that of the plan that the member saw."""
    record.refresh_from_db(from_queryset=Import.objects.select_for_update())
    if record.undo_job and (record.undo_job.active or record.undone):
        return record.undo_job
    plan = plan_undo(record)
    if version and version != plan.version:
        raise stale_write("what this undo would remove has changed")
    if plan.worked_on and not version:
        raise Conflict(
            f"Someone has worked on {plan.worked_on:,} of its posts, which would stay. "
            "To undo the rest, GET this address and send back the version that it gives."
        )
    record.undo_job = start_job(member.project, UNDO, {"import": record.pk}, by=member.name)
    record.save(update_fields=["undo_job"])
    return record.undo_job


def run_undo(work: Work) -> dict[str, int]:
    """Each batch asks afresh what else holds its rows, so work that turns up meanwhile stays.

    Nothing brings a batch back, so the first one makes it too late to cancel.
    """
    record = Import.objects.get(pk=work.params["import"])
    importer = IMPORTERS[record.kind]
    removed = sum(importer.plan_undo(record).goes.values())
    for share in importer.remove(record, partial(work.commit, final=True)):
        work.progress(share, "Removing what it added")
    with work.commit(final=True):
        Import.objects.filter(pk=record.pk).update(undone=True)
        Job.objects.filter(pk=record.job_id or 0).update(result={**(record.report or {}), "undone": True})
    return {"removed": removed}
