"""BIO tags as numbers: 0 is O, and each class has an odd B and the even I after it."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.corpus import Corpus, Indexes, bounds_of, ranges
from medlabel.text.spans import MODEL, Span

Path = NDArray[np.uint8]

SUREST = 0.999  # of a model's spans: a confidence of 1 is a person's or a dictionary's


class Stretches(NamedTuple):
    """Spans in token numbers."""

    firsts: Indexes
    lengths: Indexes
    classes: NDArray[np.uint8]  # from 1, as `classes_of` gives them


def tag_count(labels: Sequence[str]) -> int:
    return 2 * len(labels) + 1


def classes_of(path: Path) -> Path:
    """Return 0 for O, and otherwise the position of the tag's class, from 1."""
    return (path + 1) // 2


def renumbered(path: Path, labels: Sequence[str], into: Sequence[str]) -> Path:
    """Return the path with the tags that its classes have among other labels, or O where they have none."""
    tags = [2 * into.index(label) + edge if label in into else 0 for label in labels for edge in (1, 2)]
    return np.array([0, *tags], np.uint8)[path]


def path_of(corpus: Corpus, spans: Iterable[Iterable[Span]], labels: Sequence[str]) -> Path:
    """Return the tags that each text's spans give. A span that crosses a sentence's end starts again."""
    path = np.zeros(len(corpus), np.uint8)
    for first, last, own in zip(corpus.text_bounds, corpus.text_bounds[1:], spans, strict=False):
        for span in own:
            start = first + np.searchsorted(corpus.ends[first:last], span.start, side="right")
            end = first + np.searchsorted(corpus.starts[first:last], span.end)
            if span.label in labels and start < end:
                path[start:end] = 2 * labels.index(span.label) + 2
                path[start] -= 1
    opening = path[corpus.bounds[:-1]]
    path[corpus.bounds[:-1]] -= (opening > 0) & (opening % 2 == 0)
    return path


def stretches_of(corpus: Corpus, path: Path) -> Stretches:
    """Read a path: an I starts a span too, if it follows another class or opens a sentence."""
    classes = classes_of(path)
    continues = (path % 2 == 0) & (path > 0) & (classes == np.roll(classes, 1))
    continues[corpus.bounds[:-1]] = False
    inside = np.flatnonzero(path).astype(np.int32)
    opening = np.flatnonzero(~continues[inside])
    return Stretches(inside[opening], np.diff(opening, append=len(inside)).astype(np.int32), classes[inside[opening]])


def spans_of(corpus: Corpus, path: Path, labels: Sequence[str], sureness: NDArray[np.float32]) -> list[list[Span]]:
    """Return each text's spans. A span is as sure as the least sure of its tokens."""
    firsts, lengths, classes = stretches_of(corpus, path)
    confidences = np.minimum.reduceat(sureness[ranges(firsts, lengths)], bounds_of(lengths)[:-1]).astype(float)
    columns = corpus.text_of(firsts), corpus.starts[firsts], corpus.ends[firsts + lengths - 1], classes - 1
    spans: list[list[Span]] = [[] for _ in corpus.texts]
    for text, start, end, label, confidence in zip(
        *(c.tolist() for c in (*columns, confidences.round(3))), strict=True
    ):
        spans[text].append(Span(start, end, labels[label], MODEL, "", confidence))
    return spans
