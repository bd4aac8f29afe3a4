"""Writing and reading model files."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse

from annotate.downloads import download
from annotate.jobs.work import Work
from annotate.models import Job
from medlabel.errors import Conflict
from medlabel.learning import model_file
from training.registry.models import ModelChunk, ModelFile, TrainedModel

CHUNK_BYTES = 4 * 2**20


def write_file(work: Work, content: bytes) -> ModelFile:
    """Store a file, in a transaction for each chunk: a neural model must not keep people from saving."""
    with work.commit():
        file = ModelFile.objects.create(project=work.project, job=work.job, size=len(content))
    for start in range(0, len(content), CHUNK_BYTES):
        with work.commit():
            ModelChunk.objects.create(file=file, data=content[start : start + CHUNK_BYTES])
    return file


def file_chunks(file_id: int) -> Iterator[bytes]:
    chunks = ModelChunk.objects.filter(file=file_id).order_by("pk")
    for pk in list(chunks.values_list("pk", flat=True)) or [0]:
        data = chunks.filter(pk=pk).values_list("data", flat=True).first()
        if data is None:
            raise Conflict("The model was removed while it was being read. Try again.")
        yield bytes(data)


def read_file(file_id: int) -> bytes:
    return b"".join(file_chunks(file_id))


def whole_file(file_id: int, filter_file_id: int | None) -> bytes:
    """Return a model's file with its filter in it, though it may share that with an earlier model."""
    if filter_file_id is None or filter_file_id == file_id:
        return read_file(file_id)
    return model_file.with_part(read_file(file_id), "filter", model_file.part(read_file(filter_file_id), "filter"))


def model_download(model: TrainedModel) -> StreamingHttpResponse:
    name = f"{model.project.slug}-model-{model.number}.medlabel"
    chunks, size = file_chunks(model.file_id), model.file.size
    if model.filter_file_id not in (None, model.file_id):
        content = whole_file(model.file_id, model.filter_file_id)
        chunks, size = iter([content]), len(content)
    response = download(chunks, name, "application/zip")
    response["Content-Length"] = size
    return response


def drop_loose_files(job: Job, keep: tuple[int | None, ...] = ()) -> None:
    """Delete what the job wrote that became no model: earlier rounds, and what a killed worker left half written."""
    ModelFile.objects.filter(job=job, model=None).exclude(pk__in=[pk for pk in keep if pk]).delete()
