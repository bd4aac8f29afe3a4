"""The one definition of gold."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from medlabel.text.classes import in_order
from medlabel.text.spans import Span, overlaps
from medlabel.text.statements import Statement


@dataclass(frozen=True)
class Labelled:
    """A finished annotation: it speaks only for the classes that it covers."""

    spans: Sequence[Span]
    covers: Sequence[str]
    statements: Sequence[Statement] | None = None  # None if it does not cover them

    def within(self, classes: Collection[str]) -> "Labelled":
        """Return it as if it covered no other classes."""
        spans = [span for span in self.spans if span.label in classes]
        return Labelled(spans, [label for label in self.covers if label in classes], self.statements)


@dataclass(frozen=True)
class Example:
    """A labelled post or sentence. It says nothing of the classes that it does not cover."""

    text: str
    spans: tuple[Span, ...]
    covers: frozenset[str]


def substance(statement: Statement) -> tuple[int, int, str, str, str, bool, bool]:
    """Return all of a statement on which annotators must agree for it to be gold."""
    return *statement.claim, statement.who, statement.overall, statement.stopped


def agreed(versions: Sequence[Labelled]) -> Labelled | None:
    """Return what all the versions say, or None if two of them differ on something that both cover."""
    spans: dict[tuple[int, int, str], Span] = {}
    for version in versions:
        for span in version.spans:
            first = spans.setdefault(span.mark, span)
            if span.code and not first.code:
                spans[span.mark] = replace(first, code=span.code)
    for version in versions:
        if {span.mark for span in version.spans} != {key for key in spans if key[2] in version.covers}:
            return None
    merged = sorted(spans.values())
    if any(overlaps(before, after) for before, after in pairwise(merged)):
        return None
    stated = [version.statements for version in versions if version.statements is not None]
    if len({frozenset(map(substance, own)) for own in stated}) > 1:
        return None
    covers = in_order(label for version in versions for label in version.covers)
    return Labelled(merged, covers, stated[0] if stated else None)
