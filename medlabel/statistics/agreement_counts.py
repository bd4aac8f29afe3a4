"""Counting, post by post, the tokens and spans on which two sets of labels agree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from medlabel.text.classes import EFFECTS, MERGED, OUTSIDE, in_order
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span
from medlabel.text.tokens import token_range, tokenise

GOLD = ""  # stands in a pair for the post's gold; no annotator has this name


@dataclass(frozen=True)
class SharedPost:
    pk: int
    key: str
    text: str
    versions: Mapping[str, Labelled]  # finished annotations, by annotator
    gold: Labelled | None = None
    left_out: Sequence[Span] = ()  # other annotators' spans: they still cut tokens, so a pair has one κ in every view


@dataclass(frozen=True)
class Counts:
    """One row for each post and pair. Classes that either side does not cover count as O."""

    classes: Sequence[str]  # O first
    pairs: Sequence[tuple[str, str]]
    post: np.ndarray  # index into the posts
    confusion: np.ndarray  # tokens: row × the first's class × the second's class
    covered: np.ndarray  # row × class
    spans: np.ndarray  # row × (in both, in the first plus in the second) × class, with SYM+SD last

    @property
    def columns(self) -> list[str]:
        return [*self.classes, MERGED]

    @property
    def effects(self) -> list[int]:
        return [index for index, name in enumerate(self.classes) if name in EFFECTS]

    def tallies(self) -> np.ndarray:
        """Return tokens as row × (covered, the first's, the second's, both's) × column."""
        first, second = self.confusion.sum(2), self.confusion.sum(1)
        tokens = first.sum(1, keepdims=True) * self.covered
        plain = np.stack([tokens, first, second, self.confusion.diagonal(axis1=1, axis2=2)], axis=1)
        merged = plain[:, :, self.effects].sum(2)
        merged[:, 0] = tokens[:, self.effects].max(1, initial=0)
        merged[:, 3] = self.confusion[:, self.effects][:, :, self.effects].sum((1, 2))
        return np.concatenate([plain, merged[:, :, None]], axis=2)


def count(posts: Sequence[SharedPost]) -> Counts:
    covered = {label for post in posts for version in post.versions.values() for label in version.covers}
    classes = [OUTSIDE, *in_order(covered)]
    size = len(classes)
    rows = [(index, *row) for index, post in enumerate(posts) for row in _compare(post, classes)]
    post, pairs, confusion, covers, spans = zip(*rows, strict=True) if rows else [()] * 5
    return Counts(
        classes,
        pairs,
        np.array(post, dtype=int),
        np.array(confusion, dtype=np.int32).reshape(-1, size, size),
        np.array(covers, dtype=bool).reshape(-1, size),
        np.array(spans, dtype=np.int32).reshape(-1, 2, size + 1),
    )


def _compare(post: SharedPost, classes: Sequence[str]) -> Iterator[tuple]:
    size, number = len(classes), {label: index for index, label in enumerate(classes)}
    sides = {**post.versions, GOLD: post.gold} if post.gold else post.versions
    tokens = tokenise(post.text, [*post.left_out, *(span for side in sides.values() for span in side.spans)])
    tags, marks = {}, {}
    for name, side in sides.items():
        tags[name] = np.zeros(len(tokens), dtype=np.intp)
        marks[name] = {(span.start, span.end): number[span.label] for span in side.spans if span.label in number}
        for span in side.spans:
            touched = token_range(tokens, span)
            tags[name][touched.start : touched.stop] = number.get(span.label, 0)

    against_gold = [(name, GOLD) for name in post.versions if post.gold]
    for a, b in [*combinations(sorted(post.versions), 2), *against_gold]:
        shared = [label == OUTSIDE or (label in sides[a].covers and label in sides[b].covers) for label in classes]
        if not any(shared[1:]):
            continue
        first, second = tags[a], tags[b]
        if not all(shared):
            first, second = (np.where(shared, range(size), 0)[side] for side in (first, second))
        confusion = np.bincount(first * size + second, minlength=size * size)
        yield (a, b), confusion, shared, _span_counts(marks[a], marks[b], classes, shared)


def _span_counts(
    first: Mapping[tuple[int, int], int], second: Mapping[tuple[int, int], int], classes: Sequence[str], shared: list
) -> list[list[int]]:
    both, either = [0] * (len(classes) + 1), [0] * (len(classes) + 1)
    for own, other in ((first, second), (second, first)):
        for edges, label in own.items():
            if shared[label]:
                match = other.get(edges, 0)
                either[label] += 1
                both[label] += match == label
                if classes[label] in EFFECTS:
                    either[-1] += 1
                    both[-1] += shared[match] and classes[match] in EFFECTS
    return [both, either]
