"""The one definition of gold."""

from collections.abc import Sequence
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


@dataclass(frozen=True)
class Example:
    """A labelled post or sentence. It says nothing of the classes that it does not cover."""

    text: str
    spans: tuple[Span, ...]
    covers: frozenset[str]


def agreed(versions: Sequence[Labelled]) -> Labelled | None:
    """Return what all the versions say, or None if two of them differ on something that both cover."""
    spans: dict[tuple[int, int, str], Span] = {}
    for version in versions:
        for span in version.spans:
            first = spans.setdefault(span.mark, span)
            spans[span.mark] = replace(first, code=first.code or span.code)
    for version in versions:
        if {span.mark for span in version.spans} != {key for key in spans if key[2] in version.covers}:
            return None
    merged = sorted(spans.values())
    if any(overlaps(before, after) for before, after in pairwise(merged)):
        return None
    stated = [version.statements for version in versions if version.statements is not None]
    if len({frozenset((*each.claim, each.who, each.overall, each.stopped) for each in own) for own in stated}) > 1:
        return None
    covers = in_order(label for version in versions for label in version.covers)
    return Labelled(merged, covers, stated[0] if stated else None)
