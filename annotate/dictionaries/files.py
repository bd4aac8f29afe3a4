"""Bringing lexicon files to a job, from a browser or from this machine's disk. Vocabularies come the same way."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile

from annotate.blobs import delete_uploads, open_blob, write_blob
from annotate.jobs.work import Work
from annotate.models import Blob, Job, Project
from medlabel.errors import UserError
from medlabel.formats.lexicons.files import Lexicon
from medlabel.formats.limits import check_size


def uploaded_files(project: Project, files: Sequence[UploadedFile]) -> dict[str, Any]:
    """Store the files, and return a job's parameters."""
    for file in files:
        check_size(file.name or "", file.size or 0)
    uploads = [write_blob(Blob(project=project, name=str(file.name)[-255:], upload=True), file) for file in files]
    return {"uploads": [each.pk for each in uploads], "files": [each.name for each in uploads]}


def local_files(paths: Sequence[Path]) -> dict[str, Any]:
    """Return a job's parameters. MRCONSO finds the MRSTY beside it."""
    for path in paths:
        path.open("rb").close()
    if not any("mrsty" in path.name.lower() for path in paths):
        beside = (other for path in paths if "mrconso" in path.name.lower() for other in sorted(path.parent.iterdir()))
        paths = [*paths, *[other for other in beside if other.name.lower().startswith("mrsty.rrf")][:1]]
    return {"paths": [str(path.absolute()) for path in paths], "files": [path.name for path in paths]}


@contextmanager
def opened_files(work: Work) -> Iterator[list[Lexicon]]:
    with ExitStack() as stack:
        paths = [Path(path) for path in work.params.get("paths", ())]
        blobs = Blob.objects.filter(project=work.project, pk__in=work.params.get("uploads", ())).order_by("pk")
        if sum(path.exists() for path in paths) + len(blobs) < len(work.params["files"]):
            raise UserError("Its files are no longer there. Import them again.")
        yield [Lexicon(stack.enter_context(path.open("rb")), path.name) for path in paths] + [
            Lexicon(stack.enter_context(open_blob(blob)), blob.name) for blob in blobs
        ]


def drop_uploads(job: Job) -> None:
    delete_uploads(Blob.objects.filter(project=job.project_id, pk__in=job.params.get("uploads", ())))
