"""What each cell may train on, and what it is tested on."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from medlabel.learning.experiments.design import FOLDS, Plan
from medlabel.learning.selftraining.settings import Data
from medlabel.text.classes import EFFECTS, LABELS, in_order
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example


def wording(text: str) -> str:
    """Return what copies of a post share, though their letter case, spacing or punctuation may differ."""
    return "".join(filter(str.isalnum, text.casefold()))


@dataclass(frozen=True)
class Snapshot:
    gold: Sequence[Example]
    held_out: frozenset[int]  # indexes into `gold`: these are only ever tested on
    pool: Mapping[int, str]
    dictionaries: Dictionaries  # none of their terms was learnt from a post

    @cached_property
    def _wordings(self) -> dict[str, int]:
        """One gold post for each wording."""
        held_out_last = sorted(range(len(self.gold)), key=lambda index: index in self.held_out)
        return {wording(self.gold[index].text): index for index in held_out_last}

    @cached_property
    def labels(self) -> list[str]:
        return in_order(set(LABELS).union(*(post.covers for post in self.gold)))

    @cached_property
    def posts(self) -> list[int]:
        return sorted(self._wordings.values())

    @cached_property
    def unlabelled(self) -> dict[int, str]:
        return {key: text for key, text in self.pool.items() if wording(text) not in self._wordings}


@dataclass(frozen=True)
class Split:
    data: Data
    test: list[Example]
    tested: list[int]  # the test posts' indexes in the snapshot's gold


def split(snapshot: Snapshot, plan: Plan, seed: int) -> Split:
    """One fold trains and four test, and a third of those four is for validation only."""
    order = [index for index in snapshot.posts if index not in snapshot.held_out]
    random.Random(f"{seed} posts {plan.repeat}").shuffle(order)
    fold = order[plan.fold :: FOLDS]
    rest = [index for place, index in enumerate(order) if place % FOLDS != plan.fold]
    validation, tested = rest[::3], sorted({*rest, *snapshot.held_out.intersection(snapshot.posts)} - {*rest[::3]})
    start, end = (len(fold) * subset * plan.setting.training_share // 100 for subset in (plan.subset, plan.subset + 1))
    training = fold[start : max(end, start + 1)]

    gold, dictionaries = snapshot.gold, _thinned(snapshot.dictionaries, plan, seed)
    if plan.setting.merged:
        gold, dictionaries = _merged(gold, dictionaries)
    data = Data(
        gold=[gold[index] for index in training],
        validation=[gold[index] for index in validation],
        pool=snapshot.unlabelled,
        dictionaries=dictionaries,
    )
    return Split(data, [gold[index] for index in tested], tested)


def _thinned(dictionaries: Dictionaries, plan: Plan, seed: int) -> Dictionaries:
    """Keep a share of the SYM and SD terms. Within a repeat, a larger share holds each smaller one."""
    effects = {label: dictionaries.terms.get(label, frozenset()) for label in EFFECTS}
    terms = sorted(frozenset().union(*effects.values()))
    random.Random(f"{seed} terms {plan.repeat}").shuffle(terms)
    kept = frozenset(terms[: len(terms) * plan.setting.dictionary_share // 100])
    return replace(dictionaries, terms={**dictionaries.terms, **{label: own & kept for label, own in effects.items()}})


def _merged(gold: Sequence[Example], dictionaries: Dictionaries) -> tuple[list[Example], Dictionaries]:
    """Make SD stand for both classes. A post covers it only if it covered each one that any post does."""
    needed = {label for label in EFFECTS if any(label in post.covers for post in gold)}

    def merge(post: Example) -> Example:
        covers = post.covers - {*EFFECTS} | ({"SD"} if needed and needed <= post.covers else set())
        spans = (replace(span, label="SD") if span.label in EFFECTS else span for span in post.spans)
        return Example(post.text, tuple(span for span in spans if span.label in covers), frozenset(covers))

    terms = {**dictionaries.terms, "SYM": frozenset[str](), "SD": dictionaries.terms["SYM"] | dictionaries.terms["SD"]}
    return [merge(post) for post in gold], Dictionaries(terms)
