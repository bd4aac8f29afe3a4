"""A corpus's BIO tags as numbers: 0 is O, and each class has an odd B and the even I after it."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.corpus import Corpus, bounds_of, indexes, ranges
from medlabel.text.dictionary import Match
from medlabel.text.spans import MODEL, Span
from medlabel.text.tokens import bio_tags, tag_names, tagged_runs

Path = NDArray[np.uint8]

SUREST = 0.999  # of a model's spans: a confidence of 1 is a person's or a dictionary's


def tag_count(labels: Sequence[str]) -> int:
    return 2 * len(labels) + 1


def classes_of(path: Path) -> Path:
    """Return 0 for O, and otherwise the position of the tag's class, from 1."""
    return (path + 1) // 2


def barred_steps(tags: int) -> NDArray[np.bool_]:
    """Return from × to. An I may follow only the B or I of its own class."""
    before, after = np.indices((tags, tags))
    return (after > 0) & (after % 2 == 0) & (before != after) & (before != after - 1)


def path_of(corpus: Corpus, spans: Iterable[Iterable[Span]], labels: Sequence[str]) -> Path:
    """Return the tags that each text's spans give. A span that crosses a sentence's end starts again."""
    numbers = {name: number for number, name in enumerate(tag_names(labels))}
    tags: list[str] = []
    for (first, last), own in zip(pairwise(corpus.text_bounds.tolist()), spans, strict=True):
        tags += bio_tags(corpus.offsets(first, last), (span for span in own if span.label in labels))
    return _opened(corpus, np.fromiter(map(numbers.__getitem__, tags), np.uint8))


def runs_of(corpus: Corpus, path: Path, labels: Sequence[str]) -> list[Match]:
    """Return the path's spans in token numbers."""
    inside, names = np.flatnonzero(path), np.array(tag_names(labels), object)
    return tagged_runs(zip(inside.tolist(), names[_opened(corpus, path)[inside]].tolist(), strict=True))


def spans_of(corpus: Corpus, runs: Sequence[Match], sureness: NDArray[np.floating]) -> list[list[Span]]:
    """Return each text's spans. A span is as sure as the least sure of its tokens."""
    firsts, ends = indexes(run[0] for run in runs), indexes(run[1] for run in runs)
    confidences = np.minimum.reduceat(sureness[ranges(firsts, ends - firsts)], bounds_of(ends - firsts)[:-1])
    columns = corpus.text_of(firsts), corpus.starts[firsts], corpus.ends[ends - 1], confidences.astype(float).round(3)
    spans: list[list[Span]] = [[] for _ in corpus.texts]
    for run, text, start, end, confidence in zip(runs, *(column.tolist() for column in columns), strict=True):
        spans[text].append(Span(start, end, run[2], MODEL, "", confidence))
    return spans


def _opened(corpus: Corpus, path: Path) -> Path:
    """Return the path with a B wherever an I opens a sentence."""
    result, opening = path.copy(), path[corpus.bounds[:-1]]
    result[corpus.bounds[:-1]] -= (opening > 0) & (opening % 2 == 0)
    return result
