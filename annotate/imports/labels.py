"""Writing an import's labels in bulk, each stamped as that import's."""

from collections.abc import Sequence
from typing import Any

from annotate.bulk import insert_rows
from annotate.imports.models import Import
from annotate.models import Annotation, Status, Suggestion, Version

Row = tuple[int, str, bool, Any, Any]  # the post, the annotator, whether adjudicated, the spans and what they cover


def insert_annotations(record: Import, rows: Sequence[Row]) -> None:
    fields = ("post", "annotator", "adjudicated", "spans", "covers", "project", "status", "version", "updated")
    same = (record.project_id, Status.DONE.value, 1, record.stored)
    insert_rows(Annotation, fields, [(*row, *same) for row in rows])


def insert_versions(record: Import, rows: Sequence[Row]) -> None:
    fields = ("post", "annotator", "spans", "covers", "kind", "created")
    same = (Version.Kind.IMPORTED.value, record.stored)
    insert_rows(Version, fields, [(post, name, spans, covers, *same) for post, name, _, spans, covers in rows])


def insert_suggestions(record: Import, rows: Sequence[tuple[int, Any, Any]]) -> None:
    fields = ("post", "spans", "covers", "model", "project")
    same = (record.model_name, record.project_id)
    insert_rows(Suggestion, fields, [(*row, *same) for row in rows], unique=("post",), update=fields[1:4])
