"""What a round of self-training takes and gives, as plain values. This module loads no heavy library."""

import hashlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from medlabel.errors import UserError
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import Span

ENOUGH_GOLD = 50  # with fewer posts, none can be spared for tuning or for a score
_TUNING_ONE_IN = 6


class Place(NamedTuple):
    """A stretch of a pool text, under the caller's key for that text."""

    key: int
    start: int
    end: int


@dataclass(frozen=True)
class Data:
    """All that a run may see. Held-out posts belong in none of it."""

    gold: Sequence[Example]
    pool: Mapping[int, str]
    dictionaries: Dictionaries  # approved terms included
    validation: Sequence[Example] = ()  # without any, a run has a fixed number of rounds
    reviewed: Sequence[Example] = ()  # sentences accepted or corrected in review
    # Each is a normalised term with its class.
    approved: Collection[tuple[str, str]] = ()
    waiting: Collection[tuple[str, str]] = ()
    rejected: Collection[tuple[str, str]] = ()
    settled: Collection[Place] = ()  # sentences that review has seen, which are not flagged again
    labels: Collection[str] | None = None  # the project's active classes; by default all

    def untuned(self) -> "Data":
        """Return the data with its validation posts given back to training."""
        return replace(self, gold=[*self.gold, *self.validation], validation=())


@dataclass(frozen=True)
class Settings:
    """`METHODS` holds the two that users choose between. The switches are for them and for ablations."""

    method: str = "default"
    rounds: int = 3  # at most
    fixed_rounds: int = 2  # when there is nothing to validate on
    stop_early: bool = True  # once a round is clearly worse, or has no more of the pool to teach
    learn_validation: bool = True  # once tuning is over; an experiment's are for validation only
    seed: int = 0
    encoder: str | None = None  # by default MEDLABEL_ENCODER, else all-MiniLM-L6-v2
    rich_features: bool = True  # else the paper's, trained by crfsuite
    taught_tokens: int = 70_000  # more of the pool that the teacher tags in each round, at least
    moved_sentences: int = 0  # in each of steps 2 and 5; a run that moves any also uses its learnt terms at once
    doubtful_sentences: int = 50  # offered for review in each round
    wilson: bool = True  # else Wald's bound
    phrases: bool = True  # else single words, and no drugs

    def most_rounds(self, data: Data) -> int:
        return self.rounds if data.validation else self.fixed_rounds


PAPER = Settings(
    method="paper", rounds=100, fixed_rounds=10, stop_early=False, learn_validation=False, rich_features=False,
    taught_tokens=0, moved_sentences=5, doubtful_sentences=0, wilson=False, phrases=False,
)  # fmt: skip
METHODS = {"default": Settings(), "paper": PAPER}


def settings_for(method: str = "default", rounds: int | None = None, **changes: Any) -> Settings:
    """Return a method's settings. `rounds` asks for exactly that many."""
    if method not in METHODS:
        raise UserError(f"“{method}” is not a method. Use one of {', '.join(METHODS)}.")
    if rounds is not None:
        if not 1 <= rounds <= PAPER.rounds:
            raise UserError(f"A run has from 1 to {PAPER.rounds} rounds, not {rounds}.")
        changes = {"rounds": rounds, "fixed_rounds": rounds, "stop_early": False, **changes}
    return replace(METHODS[method], **changes)


def split_for_tuning(posts: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Return the posts to train on and those to validate on. A text and its duplicates always fall on one side."""
    digests = [hashlib.blake2b(post.text.encode(errors="surrogatepass"), person=b"tuning").digest() for post in posts]
    chosen = set(sorted(set(digests))[: len(set(digests)) // _TUNING_ONE_IN])
    pairs = list(zip(posts, digests, strict=True))
    return [post for post, key in pairs if key not in chosen], [post for post, key in pairs if key in chosen]


@dataclass(frozen=True)
class LearntTerm:
    """A word or phrase that the model keeps giving one class."""

    term: str
    label: str
    count: int
    share: float
    lower_bound: float
    usefulness: float  # the review queue offers the highest first
    contexts: tuple[Place, ...]  # where the term itself stands


@dataclass(frozen=True)
class Flagged:
    """A pool sentence worth a person's look."""

    place: Place
    spans: tuple[Span, ...]  # to show, with the term's class applied; offsets count from the start of the post
    why: str
    usefulness: float
    term: str = ""  # the term that got another tag, if that is why
    label: str = ""


@dataclass(frozen=True)
class RoundResult:
    round: int
    seconds: float
    tagging_seconds: float
    validation_f1: float | None  # token micro F1, from 0 to 1
    base_f1: float | None  # the same before any round
    sentences_added: int
    terms_learnt: int  # new in this round
    terms: tuple[LearntTerm, ...]  # for review; none that is waiting, decided or reported earlier in the run
    flagged: tuple[Flagged, ...]  # for review, likewise
    stop: bool
    best_round: int  # 0 is the model trained on people's labels alone
    notes: tuple[str, ...] = ()  # what the run lacks or did otherwise, for the user


@dataclass(frozen=True)
class RoundState:
    """All that the next round needs from the last. `RoundState()` starts a run."""

    record: Mapping[str, Any] = field(default_factory=dict)  # JSON
    model: bytes = b""  # the model file of the last round
    best: bytes = b""  # the model file of the best round: the run's result
