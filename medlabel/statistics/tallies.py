"""What an audit's sample shows of one finding, stratum by stratum. Importing this loads no heavy library."""

from collections.abc import Iterable, Mapping, Sequence, Set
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
        return Sample(posts & self.known, posts & self.sampled, posts & self.rest, posts & self.settled)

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

    def __sub__(self, part: "Tally") -> "Tally":
        """Return the tally of a frame without a part of it, which is quicker than counting the many posts left."""
        strata = tuple(
            Stratum(whole.unread - own.unread, whole.read - own.read, whole.found - own.found, whole.guess)
            for whole, own in zip(self.strata, part.strata, strict=True)
        )
        return Tally(strata, self.known - part.known, self.least - part.least, self.most - part.most)


def flagged_posts(flags: Iterable[tuple[Flag, Iterable[int]]]) -> dict[Flag, Set[int]]:
    """Gather the posts under each flag above NONE. A post that has several keeps its highest."""
    from medlabel.statistics.id_sets import IdSet

    posts: dict[Flag, list[int]] = {flag: [] for flag in Flag}
    for flag, own in flags:
        posts[flag] += own
    confirmed, counted, doubtful = (IdSet.of(posts[flag]) for flag in (Flag.CONFIRMED, Flag.COUNTED, Flag.DOUBTFUL))
    return {Flag.CONFIRMED: confirmed, Flag.COUNTED: counted - confirmed, Flag.DOUBTFUL: doubtful - counted - confirmed}


def tally_of(
    sample: Sample, flagged: Mapping[Flag, Set[int]], found: Set[int], guesses: Mapping[Flag, float] | None = None
) -> Tally:
    """Count one finding. `flagged` is frozen at the draw, and `found` are the posts where people now confirm it.

    People choose what to check, so what they confirm after the draw and outside the sample only sets the least
    possible count. `guesses` are the rates of each flag over all findings of its kind.
    """
    hits, later = found & sample.sampled, found & sample.rest
    unread = {flag: len(posts & sample.rest) for flag, posts in flagged.items()}
    read = {flag: len(posts & sample.sampled) for flag, posts in flagged.items()}
    true = {flag: len(posts & hits) for flag, posts in flagged.items()}
    for counts, every in ((unread, sample.rest), (read, sample.sampled), (true, hits)):
        counts[Flag.NONE] = len(every) - sum(counts.values())
    # A post whose check has been undone is no longer certain.
    unread[Flag.COUNTED] += len((flagged[Flag.CONFIRMED] & sample.rest) - found - sample.settled)
    guesses = {Flag.COUNTED: 0.5, **(guesses or {})}
    strata = (
        Stratum(unread[flag], read[flag], true[flag], guesses.get(flag, 0)) for flag in Flag if flag < Flag.CONFIRMED
    )
    known = len(found & sample.known)
    checked = true[Flag.CONFIRMED] + len(flagged[Flag.CONFIRMED] & later)
    possible = len(sample.rest) - len(sample.settled) + len(found & sample.settled)
    return Tally(tuple(strata), known + checked, known + len(hits) + len(later), known + len(hits) + possible)


def read_start(order: Sequence[int], read: Set[int]) -> int:
    """Return how many posts at the start of the order are read. Those read out of turn are no random sample."""
    return next((place for place, post in enumerate(order) if post not in read), len(order))
