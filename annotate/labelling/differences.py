"""Lining up several annotators' labels on a post: what they agree on, and where they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from medlabel.text.digest import digest
from medlabel.text.gold import Labelled, agreed, substance
from medlabel.text.spans import Span
from medlabel.text.statements import Statement

L = TypeVar("L", Span, Statement)


@dataclass(frozen=True)
class Difference:
    """A stretch of the post on whose spans, or on whose statements, the annotators differ."""

    start: int
    end: int
    readings: Sequence[Sequence[Span]] | Sequence[Sequence[Statement]]  # what each annotator has here

    @property
    def on_spans(self) -> bool:
        return any(isinstance(label, Span) for reading in self.readings for label in reading)

    @property
    def id(self) -> str:
        """A name that stays the same for as long as the annotators' labels here do."""
        keys = [sorted(repr(_key(label)) for label in reading) for reading in self.readings]
        return f"{digest(repr(keys)):x}"

    def is_covered_by(self, labels: Labelled) -> bool:
        return bool(labels.covers) if self.on_spans else labels.statements is not None

    def as_json(self) -> dict[str, Any]:
        readings = [[label.as_json() for label in reading] for reading in self.readings]
        return {"id": self.id, "start": self.start, "end": self.end, "readings": readings}


def span_differences(versions: Sequence[Labelled]) -> tuple[list[Span], list[Difference]]:
    """Return the agreed spans and the differences. Each stretch is judged as gold judges a whole post."""
    merged: list[Span] = []
    differences = []
    for start, end, readings in _stretches([version.spans for version in versions]):
        common = agreed([Labelled(spans, version.covers) for spans, version in zip(readings, versions, strict=True)])
        if common:
            merged += common.spans
        else:
            differences.append(Difference(start, end, readings))
    return merged, differences


def statement_differences(versions: Sequence[Labelled]) -> tuple[list[Statement] | None, list[Difference]]:
    """Return the statements of everyone who covers them (None if nobody does), and the differences."""
    stated = [version.statements for version in versions if version.statements is not None]
    if not stated:
        return None, []
    common = set.intersection(*({substance(each) for each in own} for own in stated))
    rest = [[each for each in version.statements or () if substance(each) not in common] for version in versions]
    merged = [each for each in stated[0] if substance(each) in common]
    return merged, [Difference(*stretch) for stretch in _stretches(rest)]


def _key(label: Span | Statement) -> tuple[Any, ...]:
    return label.mark if isinstance(label, Span) else substance(label)


def _stretches(versions: Sequence[Sequence[L]]) -> Iterator[tuple[int, int, list[list[L]]]]:
    """Yield the edges of each run of overlapping labels, and each version's labels in it."""
    every = [(label, number) for number, labels in enumerate(versions) for label in labels]
    start, end = 0, 0
    readings: list[list[L]] = []
    for label, number in sorted(every, key=lambda pair: (pair[0].start, pair[0].end)):
        if label.start >= end:
            if readings:
                yield start, end, readings
            start, readings = label.start, [[] for _ in versions]
        readings[number].append(label)
        end = max(end, label.end)
    if readings:
        yield start, end, readings
