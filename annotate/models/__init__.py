"""The tables of this app."""

from annotate.models.annotations import Annotation, Status, Version
from annotate.models.blobs import Blob, BlobChunk
from annotate.models.checks import StatementCheck
from annotate.models.concepts import Coding, Concept, ConceptParent, PhraseChange, SiderDrug, Synonym
from annotate.models.imports import Import, ImportedLabels, ImportedPost
from annotate.models.jobs import Job, Worker
from annotate.models.labelling import Flag, ListedPost, ProposedTerm, ReadingList
from annotate.models.posts import Post, State, Suggestion
from annotate.models.projects import Erasure, Member, Project, ProjectChange, Role
from annotate.models.terms import ImportedTerm, Term, TermChange

__all__ = [
    "Annotation",
    "Blob",
    "BlobChunk",
    "Coding",
    "Concept",
    "ConceptParent",
    "Erasure",
    "Flag",
    "Import",
    "ImportedLabels",
    "ImportedPost",
    "ImportedTerm",
    "Job",
    "ListedPost",
    "Member",
    "PhraseChange",
    "Post",
    "Project",
    "ProjectChange",
    "ProposedTerm",
    "ReadingList",
    "Role",
    "SiderDrug",
    "State",
    "StatementCheck",
    "Status",
    "Suggestion",
    "Synonym",
    "Term",
    "TermChange",
    "Version",
    "Worker",
]
