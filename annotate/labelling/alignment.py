"""Lining up several versions of a post's labels: what they agree on, and where they differ."""

from collections.abc import Sequence
from typing import NamedTuple

from medlabel.text.gold import Labelled, agreed
from medlabel.text.spans import Span, overlaps


class Difference(NamedTuple):
    start: int
    end: int
    readings: list[list[Span]]  # what each version marks here


def aligned(versions: Sequence[Labelled]) -> tuple[list[Span], list[Difference]]:
    """Cut the post into stretches of overlapping spans, and judge each as gold judges a whole post."""
    merged: list[Span] = []
    differences = []
    for stretch in _stretches(versions):
        readings = [[span for own, span in stretch if own == index] for index in range(len(versions))]
        common = agreed([Labelled(spans, version.covers) for spans, version in zip(readings, versions, strict=True)])
        if common:
            merged += common.spans
        else:
            differences.append(Difference(stretch[0][1].start, max(span.end for _, span in stretch), readings))
    return merged, differences


def _stretches(versions: Sequence[Labelled]) -> list[list[tuple[int, Span]]]:
    stretches: list[list[tuple[int, Span]]] = []
    longest: Span | None = None
    for span, index in sorted((span, index) for index, version in enumerate(versions) for span in version.spans):
        if longest is None or not overlaps(longest, span):
            stretches.append([])
        stretches[-1].append((index, span))
        longest = span if longest is None or span.end > longest.end else longest
    return stretches
