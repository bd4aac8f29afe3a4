"""The part of the UMLS groups that is worth training with."""

from collections import defaultdict

from django.db.models import QuerySet

from annotate.models import Post, Project, Term
from medlabel.text.dictionary import UMLS_GROUPS, normalise


def umls_groups(project: Project, terms: QuerySet[Term]) -> dict[str, frozenset[str]]:
    """Return each group's single words, and its phrases whose words all occur in the project's posts.

    The other phrases are most of a million. They can match nothing here, and would fill the worker and every model.
    """
    rows = terms.filter(label__in=UMLS_GROUPS)
    if not rows.exists():
        return {}
    used = _vocabulary(project)
    groups: dict[str, list[str]] = defaultdict(list)
    for label, text in rows.values_list("label", "text").iterator(5000):
        if " " not in text or used.issuperset(text.split(" ")):
            groups[label].append(text)
    return {label: frozenset(texts) for label, texts in groups.items()}


def _vocabulary(project: Project) -> set[str]:
    typed: set[str] = set()
    for text in Post.objects.filter(project=project).values_list("text", flat=True).iterator():
        typed.update(text.split())
    return {word for piece in typed for word in normalise(piece).split(" ")}
