"""What an experiment compares, and on which grid. This module loads no heavy library."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple

from medlabel.errors import UserError
from medlabel.learning.neural import choices as neural

FOLDS = 5
TRAINING_SHARES = (10, 25, 50, 75, 100)
DICTIONARY_SHARES = (0, 25, 50, 75, 100)
POOL_POSTS = 15_000  # as in the paper; a larger pool is sampled
FEWEST_POSTS = 20

CONTENDERS = {
    "paper-base": "the paper’s base CRF",
    "paper": "the paper’s self-training",
    "default-base": "the default CRF without self-training",
    "default": "the default method",
    "lstm": "BiLSTM-CRF",
    "bert": "BERT",
    "bert-crf": "BERT-CRF",
}


class Setting(NamedTuple):
    """The cells that are averaged together."""

    merged: bool  # SYM and SD are one class
    dictionary_share: int
    training_share: int


class Plan(NamedTuple):
    """One cell: both contenders, trained on one subset of one fold."""

    repeat: int
    fold: int
    subset: int
    setting: Setting


@dataclass(frozen=True)
class Design:
    first: str = "paper-base"
    second: str = "paper"
    seed: int = 0
    repeats: int = 100
    folds: int = FOLDS  # how many of the five take their turn at training
    subsets: int = 10  # at most, for each training share
    rounds: int = 100  # at most, for the paper's method; the default one stops by itself
    training_shares: tuple[int, ...] = TRAINING_SHARES
    dictionary_shares: tuple[int, ...] = DICTIONARY_SHARES

    def __post_init__(self) -> None:
        for contender in (self.first, self.second):
            if contender not in CONTENDERS:
                raise UserError(f"“{contender}” is not a method or tagger. Use one of {', '.join(CONTENDERS)}.")
        if self.first == self.second:
            raise UserError(f"Both sides are “{self.first}”. Choose two different methods or taggers.")
        limits = {"seed": (0, 2**31 - 1), "repeats": (1, 100), "folds": (1, 5), "subsets": (1, 10), "rounds": (1, 100)}
        for name, (least, most) in limits.items():
            if not least <= getattr(self, name) <= most:
                raise UserError(f"The {name} must be from {least} to {most}, not {getattr(self, name)}.")
        for name, known in (("training_shares", TRAINING_SHARES), ("dictionary_shares", DICTIONARY_SHARES)):
            shares = tuple(sorted(set(getattr(self, name))))
            if not shares or not set(shares) <= set(known):
                raise UserError(f"Choose the {name.replace('_', ' ')} among {', '.join(map(str, known))}.")
            object.__setattr__(self, name, shares)

    def fold_cells(self) -> Iterator[tuple[int, Setting]]:
        """Yield one fold's cells. Every setting comes once before any comes twice, so the tables fill early."""
        settings = [Setting(*s) for s in product((False, True), self.dictionary_shares, self.training_shares)]
        for subset, setting in product(range(self.subsets), settings):
            if subset < 100 // setting.training_share:
                yield subset, setting

    @property
    def size(self) -> int:
        return self.repeats * self.folds * len(list(self.fold_cells()))

    def plan(self, index: int) -> Plan:
        cells = list(self.fold_cells())
        turn, place = divmod(index, len(cells))
        return Plan(*divmod(turn, self.folds), *cells[place])

    @property
    def comparison(self) -> str:
        return f"{CONTENDERS[self.second]} against {CONTENDERS[self.first]}"

    @property
    def needs_extra(self) -> bool:
        return self.first in neural.TAGGERS or self.second in neural.TAGGERS

    def options(self) -> str:
        """Return the command's options that give this design."""
        values = {name: " ".join(map(str, v)) if isinstance(v, tuple) else v for name, v in vars(self).items()}
        return " ".join(f"--{name.replace('_', '-')} {value}" for name, value in values.items())


PRESETS = {
    "quick": Design(
        repeats=1, folds=2, subsets=1, rounds=10, training_shares=(10, 25, 100), dictionary_shares=(0, 100)
    ),
    "standard": Design(repeats=1, subsets=2, rounds=30),
    "paper": Design(),
}


def design_for(preset: str = "quick", **changes: Any) -> Design:
    """Return a preset with those of the changes that are given."""
    if preset not in PRESETS:
        raise UserError(f"“{preset}” is not a preset. Use one of {', '.join(PRESETS)}.")
    return replace(PRESETS[preset], **{name: value for name, value in changes.items() if value not in (None, "", [])})


# Seconds of one core, fitted to benchmarks/experiments.py and benchmarks/neural.py: for a cell, for each training
# post, and for each pool post. The paper's self-training pays them in every round.
_COSTS = {
    "paper-base": (0.1, 0.003, 0.0),
    "paper": (0.03, 0.003, 0.000008),
    "default-base": (0.2, 0.01, 0.0),
    "default": (2.0, 0.02, 0.0004),
    "lstm": (10.0, 0.04, 0.0),
    "bert": (150.0, 1.5, 0.0),
    "bert-crf": (150.0, 1.5, 0.0),
}


def estimated_seconds(design: Design, gold_posts: int, pool_posts: int) -> float:
    """Return how long an experiment will take on one worker, before any of its cells has run."""
    seconds = 0.0
    for _, setting in design.fold_cells():
        training_posts = gold_posts / FOLDS * setting.training_share / 100
        for contender in (design.first, design.second):
            fixed, by_training_post, by_pool_post = _COSTS[contender]
            once = fixed + by_training_post * training_posts + by_pool_post * min(pool_posts, POOL_POSTS)
            seconds += once * (design.rounds if contender == "paper" else 1)
    return seconds * design.repeats * design.folds


def worded(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {round(seconds / length):,} {unit}"
    return "under two minutes"
