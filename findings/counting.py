"""Counting posts and people. Copies of a text count once, and so do repeated mentions within it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from findings.ledger import Ints, Ledger, Mask
from findings.packing import Labeller
from medlabel.learning.rules.kinds import Kind

_EPOCH = 719163  # the ordinal of 1 January 1970


class Counts(NamedTuple):
    keys: Ints  # in order
    counts: Ints

    def of(self, keys: Ints) -> Ints:
        """Return the count of each key, and 0 for one that has none."""
        at = np.searchsorted(self.keys, keys)
        return np.where(np.append(self.keys, -1)[at] == keys, np.append(self.counts, 0)[at], 0)


class Cells(NamedTuple):
    a: Ints
    b: Ints
    c: Ints
    d: Ints


def counted(ordered: Ints) -> Counts:
    starts = _starts(ordered)
    return Counts(ordered[starts], np.diff(starts, append=len(ordered)))


def distinct(keys: Ints, items: Ints) -> tuple[Ints, Ints]:
    """Return the distinct pairs, ordered by key. Sorting is several times quicker here than `np.unique`'s hashing."""
    bits = int(items.max(initial=0)).bit_length()
    narrow = int(keys.max(initial=0)).bit_length() + bits < 32
    pairs = np.left_shift(keys.astype(np.int32 if narrow else np.int64), bits) | items
    pairs.sort()
    pairs = pairs[_starts(pairs)].astype(np.int64)
    return pairs >> bits, pairs & ((1 << bits) - 1)


def _starts(ordered: Ints) -> Ints:
    """Return where each run of equal values starts."""
    return np.flatnonzero(np.concatenate([np.ones(min(len(ordered), 1), bool), ordered[1:] != ordered[:-1]]))


def months(days: Ints) -> Ints:
    """Return the months since January of year 0."""
    return (days - _EPOCH).astype("datetime64[D]").astype("datetime64[M]").astype(np.int64) + 1970 * 12


@dataclass(frozen=True)
class Selection:
    """The posts that pass the filters."""

    ledger: Ledger
    posts: Mask

    @cached_property
    def _kept(self) -> Mask:
        return self.posts.take(self.ledger.said["at"])

    def rows(self, kinds: Collection[Kind] = tuple(Kind), **wanted: int | Mask) -> Ints:
        """Return the statements of those kinds whose columns have the wanted number, or one that a mask marks."""
        said = self.ledger.said
        keep = self._kept
        if len(set(kinds)) < len(Kind):
            keep = keep & np.logical_or.reduce([said["kind"] == int(kind) for kind in kinds])
        for column, value in wanted.items():
            keep = keep if isinstance(value, np.ndarray) else keep & (said[column] == value)
        rows = np.flatnonzero(keep)
        for column, value in wanted.items():  # a mask costs more than a comparison, so it sees only what is left
            rows = rows[value.take(said[column].take(rows))] if isinstance(value, np.ndarray) else rows
        return rows

    def count(self, keys: Ints, rows: Ints) -> Counts:
        """Count the posts behind each key. There is a key for each row."""
        return counted(distinct(keys, self.ledger.column("text", rows))[0])

    def people(self, keys: Ints, rows: Ints) -> Counts:
        """Count the known authors. A text posted under several names has one: its first."""
        return self._people(keys, self.ledger.column("text", rows))

    @property
    def drug_people(self) -> Counts:
        texts, drugs = self.about
        return self._people(drugs, texts)

    def _people(self, keys: Ints, texts: Ints) -> Counts:
        authors = self._authors.take(texts)
        return counted(distinct(keys[authors > 0], authors[authors > 0])[0])

    @cached_property
    def _authors(self) -> Ints:
        posts = self.ledger.posts
        known = np.flatnonzero(self.posts & (posts["author"] > 0))[::-1]
        authors = np.zeros(len(self.posts) + 1, np.int32)
        authors[posts["text"][known]] = posts["author"][known]
        return authors

    @cached_property
    def best_labellers(self) -> Ints:
        """For each text, whether gold, the model or dictionaries labelled it; a higher number if it is filtered out."""
        best = np.full(len(self.posts) + 1, len(Labeller))
        for labeller in reversed(Labeller):
            best[self.ledger.posts["text"][self.posts & (self.ledger.posts["labeller"] == labeller)]] = labeller
        return best

    def texts(self, rows: Ints) -> Mask:
        """Mark the texts that have one of the statements."""
        marked = np.zeros(len(self.posts) + 1, bool)
        marked[self.ledger.column("text", rows)] = True
        return marked

    @cached_property
    def about(self) -> tuple[Ints, Ints]:
        """The pairs of a text and a drug that it is about."""
        rows = self.rows()
        texts, drugs = distinct(self.ledger.column("text", rows), self.ledger.said["drug"][rows])
        return texts, drugs

    @cached_property
    def drug_posts(self) -> Ints:
        return np.bincount(self.about[1], minlength=len(self.ledger.names["drug"]))

    def cells(self, drugs: Ints, effects: Ints, a: Ints, comparators: Mask) -> Cells:
        """Return the 2×2 table of each side effect. A post about the drug itself is never among its comparators."""
        said, width = self.ledger.said, len(self.ledger.names["effect"])
        about_text, about_drug = self.about
        compared = np.zeros(len(self.posts) + 1, bool)
        compared[about_text[comparators[about_drug]]] = True
        others = compared.sum() - np.bincount(about_drug[compared[about_text]], minlength=len(comparators))[drugs]
        rows = self.rows([Kind.SIDE_EFFECT], drug=comparators, effect=np.isin(np.arange(width), effects))
        has_text, has_effect = distinct(self.ledger.column("text", rows), said["effect"][rows])
        ours = np.isin(np.arange(len(comparators)), drugs)[about_drug]
        pair_drug, pair_effect = _joined(about_text[ours], about_drug[ours], has_text, has_effect)
        own = counted(np.sort(pair_drug * width + pair_effect)).of(drugs * width + effects)
        c = np.bincount(has_effect, minlength=width)[effects] - own
        return Cells(a, self.drug_posts[drugs] - a, c, others - c)


def _joined(left_keys: Ints, left: Ints, right_keys: Ints, right: Ints) -> tuple[Ints, Ints]:
    """Pair each left value with each right value of the same key. The right keys are in order."""
    sizes = np.bincount(right_keys, minlength=int(left_keys.max(initial=0)) + 1)
    firsts, repeats = (sizes.cumsum() - sizes)[left_keys], sizes[left_keys]
    positions = np.arange(repeats.sum()) + np.repeat(firsts - (repeats.cumsum() - repeats), repeats)
    return np.repeat(left, repeats), right[positions]
