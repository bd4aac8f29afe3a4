"""Each post with the best labels that it has: gold, then the model's, then the dictionaries'."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from annotate.models import Post, Project
from findings.packing import Labeller
from medlabel.text.classes import EFFECTS, LABELS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.spans import MODEL, Span, filled

_BATCH = 1000


class LabelledPost(NamedTuple):
    pk: int
    text: str
    digest: int
    reviewable: bool
    drug: str
    date: datetime.date | None
    source: str
    author: str
    model: str
    labeller: Labeller
    spans: dict[Span, Labeller]


def labelled_posts(project: Project, dictionaries: Dictionaries) -> Iterator[list[LabelledPost]]:
    posts = Post.objects.filter(project=project)
    # A copy of a text is read by the same gold, or the model would add what the people left out.
    copied = posts.gold().filter(digest__in=posts.filter(duplicate=True).values("digest"))
    shared = {digest: gold for digest, *gold in copied.values_list("digest", "gold", "gold_covers")}
    rows = posts.order_by("pk").values_list(
        *("pk", "text", "digest", "held_out", "duplicate", "drug", "date", "source", "author"),
        *("gold", "gold_covers", "suggestion__spans", "suggestion__covers", "suggestion__model"),
    )
    after = 0
    while batch := list(rows.filter(pk__gt=after)[:_BATCH]):
        after, labelled = batch[-1][0], []
        for pk, text, digest, held_out, duplicate, *columns, gold, gold_covers, suggested, covers, model in batch:
            best = (gold, gold_covers) if gold is not None else shared.get(digest, (None, None))
            labeller, spans = _merged(text, {Labeller.GOLD: best, Labeller.MODEL: (suggested, covers)}, dictionaries)
            reviewable = not (held_out or duplicate)
            labelled.append(LabelledPost(pk, text, digest, reviewable, *columns, model or "", labeller, spans))  # type: ignore[call-arg]
        yield labelled


def _merged(
    text: str, layers: dict[Labeller, Sequence[Any]], dictionaries: Dictionaries
) -> tuple[Labeller, dict[Span, Labeller]]:
    """Let each layer fill in the classes that those before it do not cover."""
    spans: dict[Span, Labeller] = {}
    covered: set[str] = set()
    of_effects = Labeller.DICTIONARY
    for labeller, (rows, covers) in layers.items():
        if rows is not None:
            found = [span if labeller == Labeller.GOLD else replace(span, origin=MODEL) for span in rows]
            spans = {span: spans.get(span, labeller) for span in filled(spans, covered, found)}
            covered.update(covers)
            of_effects = of_effects if covered.isdisjoint(EFFECTS) else min(of_effects, labeller)
    if not covered.issuperset(LABELS):
        found = dictionaries.label(text, [label for label in LABELS if label not in covered])
        spans = {span: spans.get(span, Labeller.DICTIONARY) for span in filled(spans, covered, found)}
    return of_effects, spans
