"""What an audit's sample shows of one finding, stratum by stratum. This module loads no heavy library."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from enum import IntEnum

from medlabel.text.statements import COUNTING_THRESHOLD


class Flag(IntEnum):
    """What was thought of one finding in one post when the sample was drawn."""

    NONE = 0
    DOUBTFUL = 1  # the model had it below the counting threshold
    COUNTED = 2
    CONFIRMED = 3  # by a person


def flag_of(confidence: float, confirmed: bool = False) -> Flag:
    return Flag.CONFIRMED if confirmed else Flag.COUNTED if confidence >= COUNTING_THRESHOLD else Flag.DOUBTFUL


@dataclass(frozen=True)
class Sample:
    """A frame of posts, parted by how each came to be read. No post is in two of the first three."""

    known: Set[int]  # read whole before the draw
    sampled: Set[int]  # the read start of the random order
    rest: Set[int]
    settled: Set[int] = frozenset()  # those of the rest that have since been read whole, or have left the study

    def within(self, posts: Set[int]) -> "Sample":
        """Return the sample of a part of the frame. The part must be chosen without regard to what was sampled."""
        return Sample(self.known & posts, self.sampled & posts, self.rest & posts, self.settled & posts)

    def without(self, posts: Set[int]) -> "Sample":
        return Sample(self.known - posts, self.sampled - posts, self.rest - posts, self.settled - posts)


@dataclass(frozen=True)
class Stratum:
    unread: int
    read: float  # not whole only when a larger sample is being planned
    found: float
    guess: float = 0  # the rate to assume while none of it has been read


@dataclass(frozen=True)
class Tally:
    """All that an audit knows of one finding."""

    strata: tuple[Stratum, ...] = ()
    known: int = 0  # posts outside the strata that report it
    least: int = 0  # posts that people have confirmed, in the sample or not
    most: int = 0  # posts that people have not ruled out

    def __add__(self, other: "Tally") -> "Tally":
        """Return the tally of two frames that share no post."""
        return Tally(
            self.strata + other.strata, self.known + other.known, self.least + other.least, self.most + other.most
        )


def tally_of(
    sample: Sample, flags: Mapping[int, Flag], found: Set[int], guesses: Mapping[Flag, float] | None = None
) -> Tally:
    """Count one finding. `flags` are frozen at the draw, and `found` are the posts where people now confirm it.

    People choose what to check, so what they confirm after the draw and outside the sample only sets the least
    possible count. `guesses` are the rates of each flag over all findings.
    """
    unread, read, hits = Counter[Flag](), Counter[Flag](), Counter[Flag]()
    known = len(found & sample.known)
    for post, flag in flags.items():
        sampled = post in sample.sampled
        if not sampled and post not in sample.rest:
            continue
        if flag == Flag.CONFIRMED and not (post in found or sampled or post in sample.settled):
            flag = Flag.COUNTED  # its check was undone
        (read if sampled else unread)[flag] += 1
        if flag == Flag.CONFIRMED:
            known += post in found
        hits[flag] += sampled and post in found
    in_sample, in_rest = len(found & sample.sampled), len(found & sample.rest)
    unread[Flag.NONE] += len(sample.rest) - unread.total()
    read[Flag.NONE] += len(sample.sampled) - read.total()
    hits[Flag.NONE] += in_sample - hits.total()
    strata = tuple(
        Stratum(unread[flag], read[flag], hits[flag], (guesses or {}).get(flag, 0.5 * (flag == Flag.COUNTED)))
        for flag in Flag
        if flag != Flag.CONFIRMED and unread[flag] + read[flag]
    )
    certain = len(found & sample.known) + in_sample
    possible = len(sample.rest) - len(sample.settled) + len(found & sample.settled)
    return Tally(strata, known, certain + in_rest, certain + possible)


def read_start(order: Sequence[int], read: Set[int]) -> int:
    """Return how many posts at the start of the order are read. Those read out of turn are no random sample."""
    return next((place for place, post in enumerate(order) if post not in read), len(order))
