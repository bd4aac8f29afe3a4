"""The tables that every feature shares. A feature keeps its own in its `models.py`."""

import annotate.checks.models
import annotate.imports.models
import annotate.labelling.models  # noqa: F401
from annotate.models.annotations import Annotation, Status, Version
from annotate.models.blobs import Blob, BlobChunk
from annotate.models.concepts import Coding, Concept, Synonym
from annotate.models.erasures import Erasure
from annotate.models.jobs import Job, Worker
from annotate.models.posts import Post, State, Suggestion
from annotate.models.projects import Member, Project, Role
from annotate.models.terms import Term

__all__ = [
    "Annotation",
    "Blob",
    "BlobChunk",
    "Coding",
    "Concept",
    "Erasure",
    "Job",
    "Member",
    "Post",
    "Project",
    "Role",
    "State",
    "Status",
    "Suggestion",
    "Synonym",
    "Term",
    "Version",
    "Worker",
]
