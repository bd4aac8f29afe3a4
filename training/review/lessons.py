"""What review has decided, in the form that a round learns from."""

from dataclasses import replace
from typing import Any

from annotate.models import Project
from medlabel.learning.selftraining.settings import Data, Place
from medlabel.text.gold import Example
from training.review.models import Decision, ReviewSentence, ReviewTerm
from training.review.queue import has_gold


def with_lessons(data: Data, project: Project) -> Data:
    """Terms that an earlier run left waiting are not passed on: a run that learns them again renews their figures."""
    terms = ReviewTerm.objects.filter(project=project).order_by("pk")
    approved = terms.filter(status=Decision.APPROVED).values_list("term", "approved_label")
    sentences = ReviewSentence.objects.filter(project=project).order_by("pk")
    return replace(
        data,
        # One that has since been taken out of its dictionary is approved no longer.
        approved=[(term, label) for term, label in approved if term in data.dictionaries.terms.get(label, ())],
        rejected=list(terms.filter(status=Decision.REJECTED).values_list("term", "label")),
        waiting=list(terms.filter(status=Decision.WAITING).exclude(proposed_by="").values_list("term", "label")),
        settled=[Place(*row) for row in sentences.values_list("post", "start", "end")],
        reviewed=[
            _example(*row)
            for row in sentences.filter(final_spans__isnull=False)
            .exclude(has_gold())  # gold has the last word
            .values_list("post__text", "start", "end", "final_spans", "covers")
        ],
    )


def _example(text: str, start: int, end: int, rows: Any, covers: list[str]) -> Example:
    spans = [replace(span, start=span.start - start, end=span.end - start) for span in rows]
    return Example(text[start:end], tuple(spans), frozenset(covers).union(span.label for span in spans))
