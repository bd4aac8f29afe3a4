"""The one definition of gold."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from annotate.text.classes import LABELS
from annotate.text.spans import Span, overlaps


class Labelled(NamedTuple):
    """A finished annotation: it speaks only for the classes that it covers."""

    spans: Sequence[Span]
    covers: Sequence[str]


def agreed(versions: Sequence[Labelled]) -> Labelled | None:
    """Return what all the versions say, or None if two of them differ on a class that both cover."""
    spans: dict[tuple[int, int, str], Span] = {}
    for version in versions:
        for span in version.spans:
            first = spans.setdefault(span[:3], span)
            spans[span[:3]] = first._replace(code=first.code or span.code)
    for version in versions:
        if {span[:3] for span in version.spans} != {key for key in spans if key[2] in version.covers}:
            return None
    merged = sorted(spans.values())
    if any(overlaps(before, after) for before, after in pairwise(merged)):
        return None
    return Labelled(merged, [label for label in LABELS if any(label in version.covers for version in versions)])
