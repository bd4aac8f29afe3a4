"""The one layering of labels: a person's over a model's, and a model's over the dictionaries'."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from medlabel.text.classes import in_order
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span, filled, overlaps
from medlabel.text.statements import Check, Statement


def layered_spans(layers: Iterable[Labelled | None]) -> list[Span]:
    """Take each class from the first layer that covers it, where a higher layer has left the words free."""
    spans: list[Span] = []
    covered: set[str] = set()
    for layer in filter(None, layers):
        spans = filled(spans, covered, layer.spans)
        covered.update(layer.covers)
    return spans


def layered_labels(upper: Labelled, lower: Labelled) -> Labelled:
    """Return the upper labels, with the lower ones for the classes and the statements that the upper do not cover."""
    statements = lower.statements if upper.statements is None else upper.statements
    return Labelled(layered_spans([upper, lower]), in_order([*upper.covers, *lower.covers]), statements)


def layered_statements(
    gold: Sequence[Statement] | None, checks: Sequence[Check], read: Iterable[Statement]
) -> list[Statement]:
    """Return what a post says: exactly its gold, or else what a model read with the checks, oldest first, over it."""
    if gold is not None:
        return list(gold)
    result = [each for each in read if not any(is_decided(each, check) for check in checks)]
    decided: list[Statement] = []
    for check in checks:
        decided = [each for each in decided if each.claim not in (s.claim for s in (check.seen, check.right) if s)]
        if check.right:
            decided.append(replace(check.right, confidence=1.0))
    return sorted([*result, *decided], key=lambda each: each.claim)


def is_decided(read: Statement, check: Check) -> bool:
    """Tell whether the check speaks for a model's statement. It hangs on the words, wherever a model puts the edges."""
    # To reject words that were linked to no drug is to say that they report nothing, whichever drug a model gives them.
    any_drug = not read.drug or (check.right is None and check.seen is not None and not check.seen.drug)
    return any(
        overlaps(read, own) and (any_drug or read.drug.casefold() == own.drug.casefold())
        for own in (check.seen, check.right)
        if own
    )
