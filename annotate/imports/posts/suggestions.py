"""A model's labels that came by import. The latest import to give a post some decides what is suggested."""

from collections.abc import Collection, Mapping
from typing import Any

from annotate.bulk import insert_rows
from annotate.models import Import, ImportedLabels, Suggestion

_FIELDS = ("spans", "covers", "statements")


def add_suggestions(record: Import, given: Mapping[int, Mapping[str, Any]]) -> None:
    """Take each post's spans, covers and statements."""
    _write(record.project_id, [(pk, record.model_name, labels) for pk, labels in given.items()])
    insert_rows(ImportedLabels, ("cause", "post", "suggestion"), [(record.pk, *entry) for entry in given.items()])


def remove_suggestions(record: Import, post_ids: Collection[int]) -> None:
    """Put back those of another import. What a model has written since is left alone."""
    shown = Suggestion.objects.filter(post__in=post_ids, model=record.model_name).values_list("post", flat=True)
    rows: dict[int, tuple[int, str, Any]] = {pk: (pk, "", {"covers": []}) for pk in shown}
    others = ImportedLabels.objects.filter(post__in=rows, suggestion__isnull=False).exclude(cause=record)
    for pk, cause, labels in others.order_by("pk").values_list("post", "cause", "suggestion"):
        rows[pk] = (pk, Import(pk=cause).model_name, labels)
    _write(record.project_id, list(rows.values()))


def _write(project_id: int, rows: list[tuple[int, str, Mapping[str, Any]]]) -> None:
    changing = (*_FIELDS, "model", "tagged_with", "read_with")
    values = [(pk, project_id, *map(labels.get, _FIELDS), model, "", "") for pk, model, labels in rows]
    insert_rows(Suggestion, ("post", "project", *changing), values, unique=("post",), update=changing)
