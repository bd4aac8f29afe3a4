"""Storing files in the database: uploads on their way to an import, and trained models."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from tempfile import TemporaryFile
from typing import IO, Any

from django.db import transaction
from django.db.models import QuerySet

from annotate.models import Blob, BlobChunk
from annotate.traces import empty_log
from medlabel.errors import Conflict
from medlabel.home import project_cache

CHUNK_BYTES = 4 << 20


def write_blob(
    blob: Blob, file: IO[bytes], commit: Callable[[], AbstractContextManager[Any]] = transaction.atomic
) -> Blob:
    """Save a new blob with the file's bytes. Each chunk has a transaction of its own, so that no save waits long."""
    blob.size = file.seek(0, 2)
    file.seek(0)
    with commit():
        blob.save()
    while data := file.read(CHUNK_BYTES):
        with commit():
            BlobChunk.objects.create(blob=blob, data=data)
    return blob


def blob_chunks(blob_id: int) -> Iterator[bytes]:
    """Stream a blob by short queries, so that a slow download never holds the database open."""
    chunks = BlobChunk.objects.filter(blob=blob_id).order_by("pk")
    for pk in list(chunks.values_list("pk", flat=True)):
        yield bytes(chunks.filter(pk=pk).values_list("data", flat=True).first() or _gone())
    if not Blob.objects.filter(pk=blob_id).exists():
        _gone()


def _gone() -> bytes:
    raise Conflict("The file was removed while it was being read. Try again.")


def read_blob(blob_id: int) -> bytes:
    return b"".join(blob_chunks(blob_id))


@contextmanager
def open_blob(blob: Blob) -> Iterator[IO[bytes]]:
    """Give a blob as a file with no name, of which even a killed worker leaves nothing."""
    with TemporaryFile(dir=project_cache(blob.project_id)) as file:
        file.writelines(blob_chunks(blob.pk))
        file.seek(0)
        yield file


def delete_uploads(blobs: QuerySet[Blob]) -> None:
    """Delete those of the blobs that are uploads, and the copy of them in SQLite's log."""
    uploads = blobs.filter(upload=True)
    if uploads.exists():
        uploads.delete()
        transaction.on_commit(empty_log)
