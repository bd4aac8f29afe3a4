"""Carrying a user's file from the web server to a worker."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO

from django.core.files import File

from annotate.models import Project, Upload, UploadChunk
from medlabel.home import project_cache

CHUNK_BYTES = 4 << 20


def store_upload(project: Project, file: File) -> Upload:
    """Store the file a chunk at a time, each in its own transaction, so that nobody's save waits for it."""
    upload = Upload.objects.create(project=project, name=PurePosixPath(file.name or "upload").name[-255:])
    file.seek(0)
    while data := file.read(CHUNK_BYTES):
        UploadChunk.objects.create(upload=upload, data=data)
    return upload


@contextmanager
def fetched(project_id: int, upload_ids: Iterable[int]) -> Iterator[list[Path]]:
    """Lay the uploads out under their own names, in a private folder that is gone afterwards."""
    with TemporaryDirectory(dir=project_cache(project_id)) as folder:
        paths = []
        for upload in Upload.objects.filter(project=project_id, pk__in=upload_ids).order_by("pk"):
            path = Path(folder, str(upload.pk), upload.name)
            path.parent.mkdir()
            with path.open("wb") as file:
                file.writelines(_chunks(upload))
            paths.append(path)
        yield paths


@contextmanager
def open_upload(upload: Upload) -> Iterator[IO[bytes]]:
    """Give an upload as a file with no name, of which even a killed worker leaves nothing."""
    with TemporaryFile(dir=project_cache(upload.project_id)) as file:
        file.writelines(_chunks(upload))
        file.seek(0)
        yield file


def _chunks(upload: Upload) -> Iterator[bytes]:
    chunks = UploadChunk.objects.filter(upload=upload)
    for chunk_id in chunks.order_by("pk").values_list("pk", flat=True):
        yield bytes(chunks.get(pk=chunk_id).data)
