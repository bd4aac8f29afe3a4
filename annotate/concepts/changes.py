"""What follows when a vocabulary or a phrase's decision changes."""

from collections.abc import Collection, Sequence
from functools import partial

from django.db import transaction
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast
from django.dispatch import Signal

from annotate.checks.models import StatementCheck
from annotate.models import Annotation, Coding, Concept, Project

# Sent with `project_id` once a phrase's decision or the vocabulary has changed. `phrases` is None for the vocabulary.
codes_changed = Signal()


def announce_codes(project_id: int, phrases: Sequence[str] | None = None) -> None:
    if phrases is None:
        Coding.objects.filter(project=project_id, decided=None).delete()
    transaction.on_commit(partial(codes_changed.send, Coding, project_id=project_id, phrases=phrases), robust=True)


def codes_in_use(project: Project) -> set[str]:
    """Return the codes that stand in an annotation, a draft, a check or a phrase's decision."""
    used = set(Coding.objects.filter(project=project).values_list("decision", flat=True).distinct())
    for field in ("spans", "draft", "statements", "draft_statements"):
        for labels in _coded(Annotation.objects.filter(project=project), field).iterator():
            used.update(label.code for label in labels)
    used.update(each.code for each in _coded(StatementCheck.objects.filter(project=project, undone_by=""), "right"))
    return used - {""}


def _coded(rows: QuerySet, field: str) -> QuerySet:
    with_code = rows.alias(written=Cast(field, TextField())).filter(written__regex=r'"code": ?"[^"]')
    return with_code.values_list(field, flat=True)


def drop_unused_concepts(project: Project, codes: Collection[str] | None = None) -> None:
    """Forget the concepts that outlived their import, once nothing is coded with them."""
    kept = Concept.objects.filter(project=project, cause=None)
    candidates = set((kept if codes is None else kept.filter(code__in=codes)).values_list("code", flat=True))
    if candidates:
        kept.filter(code__in=candidates - codes_in_use(project)).delete()
