"""Models' files in the blob store, and putting one together from its parts."""

import io

from django.db.models import QuerySet
from django.http import StreamingHttpResponse

from annotate.blobs import read_blob, write_blob
from annotate.dictionaries.store import project_dictionaries
from annotate.downloads import download
from annotate.jobs.work import Work
from annotate.models import Blob, Job
from medlabel.learning import model_file
from medlabel.learning.tagger import DictionaryTagger
from training.registry.models import AnyTrained, TrainedModel, TrainedReader

_NAME = "model"


def write_file(work: Work, content: bytes) -> Blob:
    return write_blob(Blob(project=work.project, job=work.job, name=_NAME), io.BytesIO(content), work.commit)


def loose_files(project_id: int) -> QuerySet[Blob]:
    """Return what is no model or reader: a run's earlier rounds, and what a killed worker left half written."""
    return Blob.objects.filter(project=project_id, name=_NAME, upload=False, model=None, reader=None)


def drop_loose_files(job: Job, keep: tuple[int | None, ...] = ()) -> None:
    loose_files(job.project_id).filter(job=job).exclude(pk__in=[pk for pk in keep if pk]).delete()


def with_parts(content: bytes, **files: int | None) -> bytes:
    """Add to a model's file the parts, such as its filter, that are stored in other files."""
    for part, file_id in files.items():
        if file_id:
            content = model_file.with_part(content, part, model_file.part(read_blob(file_id), part))
    return content


def model_download(trained: AnyTrained) -> StreamingHttpResponse:
    """A model comes with a reader: the one in use, or for an earlier model the one of its own run, if any.

    A reader comes with the dictionaries, which make it a whole model for a project that labels only statements.
    """
    content = read_blob(trained.file_id)
    if isinstance(trained, TrainedModel):
        readers = TrainedReader.objects.filter(project=trained.project_id).values_list("file", flat=True)
        own = None if trained.current else readers.filter(job=trained.job_id or 0).first()
        content = with_parts(
            content, filter=trained.shared_filter_id, reader=own or readers.filter(current=True).first()
        )
    else:
        tagger = DictionaryTagger(project_dictionaries(trained.project))
        content = model_file.pack(tagger, {"reader": model_file.part(content, "reader")})
    content = model_file.with_classes(content, trained.project.span_classes.values())
    response = download(
        [content], f"{trained.project.slug}-{trained.noun}-{trained.number}.medlabel", "application/zip"
    )
    response["Content-Length"] = len(content)
    return response
