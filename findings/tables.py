"""The tables of the findings, as plain rows."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from findings.counting import Counts, Selection, months
from findings.ledger import Ints, Mask
from medlabel.learning.rules.kinds import EFFECT_KINDS, OUTCOMES, OVERALL, STRENGTHS, Kind
from medlabel.statistics.odds import MIN_POSTS, reporting_odds

T = TypeVar("T")
STRONG = STRENGTHS.index("strong")
_MOST_MONTHS = 48  # a longer trend goes by year


class Rows(Sequence[T], Generic[T]):
    """A table whose rows are made as they are read, so that a page of a long one costs only that page."""

    def __init__(self, make: Callable[..., T], *columns: Ints) -> None:
        self._make, self.columns = make, columns

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self._make(*row) for row in zip(*(each[index].tolist() for each in self.columns), strict=True)]
        return self._make(*(column[index].item() for column in self.columns))

    def __iter__(self) -> Iterator[T]:
        return (row for first in range(0, len(self), 1000) for row in self[first : first + 1000])


class Finding(NamedTuple):
    drug: str
    effect: str
    kind: str
    posts: int
    people: int | None  # None where no post has an author
    strong: int
    drug_posts: int
    code: str
    organ: str
    coded: bool


class Signal(NamedTuple):
    drug: str
    effect: str
    code: str
    a: int
    b: int
    c: int
    d: int
    ratio: float | None
    low: float | None
    high: float | None


class Drug(NamedTuple):
    drug: str
    posts: int
    people: int | None
    side_effect: int
    improved: int
    worsened: int
    no_effect: int


class Outcome(NamedTuple):
    effect: str
    improved: int
    worsened: int
    no_effect: int
    coded: bool


class Dose(NamedTuple):
    dose: str
    posts: int
    side_effect: int


class Period(NamedTuple):
    period: str
    posts: int
    side_effect: int
    improved: int


class HeatMap(NamedTuple):
    drugs: list[str]
    drug_posts: list[int]
    effects: list[str]
    posts: list[list[int]]  # by effect, then by drug

    @property
    def shares(self) -> list[list[float]]:
        return [[posts / total for posts, total in zip(row, self.drug_posts, strict=True)] for row in self.posts]


def findings(chosen: Selection, kinds: Collection[Kind] = EFFECT_KINDS, **wanted: int | Mask) -> Rows[Finding]:
    """Each drug, effect and kind, most posts first."""
    said, names = chosen.ledger.said, chosen.ledger.names
    rows = chosen.rows(kinds, **wanted)
    shape = len(names["drug"]), len(names["effect"]), len(Kind)
    keys = np.ravel_multi_index((said["drug"][rows], said["effect"][rows], said["kind"][rows]), shape)
    found, posts = _commonest(chosen.count(keys, rows))
    strong = said["strength"][rows] == STRONG

    def make(drug: int, effect: int, kind: int, posts: int, people: int, strong: int) -> Finding:
        name, code, organ, coded = names["effect"].entries[effect]
        counts = posts, people or None, strong, int(chosen.drug_posts[drug])
        return Finding(names["drug"].text(drug), name, Kind(kind).slug, *counts, code, organ, coded)

    people, strongly = chosen.people(keys, rows).of(found), chosen.count(keys[strong], rows[strong]).of(found)
    return Rows(make, *np.unravel_index(found, shape), posts, people, strongly)


def signals(chosen: Selection, against: Collection[str], **wanted: int) -> Rows[Signal]:
    """The odds ratio of each side effect with enough posts, highest lower bound first."""
    said, names = chosen.ledger.said, chosen.ledger.names
    rows = chosen.rows([Kind.SIDE_EFFECT], **wanted)
    width = len(names["effect"])
    keys, posts = chosen.count(said["drug"][rows].astype(np.int64) * width + said["effect"][rows], rows)
    enough = (posts >= MIN_POSTS) & (keys >= width)
    drugs, effects = np.divmod(keys[enough], width)
    cells = chosen.cells(drugs, effects, posts[enough], comparators(chosen, against))
    odds = reporting_odds(*cells)
    order = np.lexsort((-cells.a, -np.nan_to_num(odds.low)))

    def make(drug: int, effect: int, a: int, b: int, c: int, d: int, *bounds: float) -> Signal:
        ratio, low, high = (None if np.isnan(bound) else float(f"{bound:.7g}") for bound in bounds)
        name, code, *_ = names["effect"].entries[effect]
        return Signal(names["drug"].text(drug), name, code, a, b, c, d, ratio, low, high)

    return Rows(make, *(column[order] for column in (drugs, effects, *cells, *odds)))


def comparators(chosen: Selection, against: Collection[str]) -> Mask:
    drugs = chosen.ledger.names["drug"]
    return drugs.among(against) if against else np.arange(len(drugs)) > 0


def drugs(chosen: Selection, **wanted: int) -> Rows[Drug]:
    """Each drug, most posts first. The blank one is left out unless it is asked for."""
    column = chosen.ledger.said["drug"]
    order = np.argsort(-chosen.drug_posts, kind="stable")
    order = order[(order == wanted["drug"] if wanted else order > 0) & (chosen.drug_posts[order] > 0)]
    every = chosen.rows(list(Kind), **wanted)
    by_kind = [
        chosen.count(column[rows], rows).of(order) for rows in _by_kind(chosen, every, Kind.SIDE_EFFECT, *OUTCOMES)
    ]

    def make(drug: int, posts: int, people: int, *kinds: int) -> Drug:
        return Drug(chosen.ledger.names["drug"].text(drug), posts, people or None, *kinds)

    return Rows(make, order, chosen.drug_posts[order], chosen.drug_people.of(order), *by_kind)


def outcomes(chosen: Selection, drug: int) -> Rows[Outcome]:
    """What became of each symptom, after the verdicts on the drug as a whole."""
    column, names = chosen.ledger.said["effect"], chosen.ledger.names["effect"]
    every = chosen.rows(OUTCOMES, drug=drug)
    order, _ = _commonest(chosen.count(column[every], every))
    order = order[np.argsort(order != names.number(OVERALL), kind="stable")]

    def make(effect: int, improved: int, worsened: int, no_effect: int) -> Outcome:
        return Outcome(names.text(effect), improved, worsened, no_effect, names.entries[effect].coded)

    return Rows(
        make, order, *(chosen.count(column[rows], rows).of(order) for rows in _by_kind(chosen, every, *OUTCOMES))
    )


def doses(chosen: Selection, drug: int) -> Rows[Dose]:
    column, names = chosen.ledger.said["dose"], chosen.ledger.names["dose"]
    named, harms = _by_kind(chosen, chosen.rows(drug=drug), Kind.DOSE, Kind.SIDE_EFFECT)
    order, posts = _commonest(chosen.count(column[named], named))
    harmed = chosen.count(column[harms], harms).of(order)
    return Rows(lambda dose, *counts: Dose(names.text(dose), *counts), order, posts, harmed)


def trend(chosen: Selection, drug: int) -> list[Period]:
    """The drug's dated posts by month, or by year if they span more than four. Periods without posts are left out."""
    every = chosen.rows(drug=drug)
    every = every[chosen.ledger.column("day", every) > 0]
    if not len(every):
        return []
    month = months(chosen.ledger.column("day", every))
    yearly = np.ptp(month) >= _MOST_MONTHS
    keys, kinds = month // 12 if yearly else month, chosen.ledger.said["kind"][every]
    periods, posts = chosen.count(keys, every)
    by_kind = [chosen.count(keys[kinds == kind], every[kinds == kind]) for kind in (Kind.SIDE_EFFECT, Kind.IMPROVED)]

    def make(key: int, *counts: int) -> Period:
        return Period(f"{key:04}" if yearly else f"{key // 12:04}-{key % 12 + 1:02}", *counts)

    return list(Rows(make, periods, posts, *(counts.of(periods) for counts in by_kind)))


def heat_map(chosen: Selection, most_drugs: int = 10, most_effects: int = 20) -> HeatMap:
    """The commonest side effects of the drugs with most posts."""
    said, names = chosen.ledger.said, chosen.ledger.names
    rows = chosen.rows([Kind.SIDE_EFFECT])
    harmful = np.isin(np.arange(len(chosen.drug_posts)), said["drug"][rows]) & comparators(chosen, ())
    top = np.argsort(-chosen.drug_posts * harmful, kind="stable")[: min(most_drugs, harmful.sum())]
    rows = rows[np.isin(said["drug"][rows], top)]
    effects = _commonest(chosen.count(said["effect"][rows], rows)).keys[:most_effects]
    width = len(names["drug"])
    pairs = chosen.count(said["effect"][rows].astype(np.int64) * width + said["drug"][rows], rows)
    drug_names, effect_names = [*map(names["drug"].text, top)], [*map(names["effect"].text, effects)]
    return HeatMap(
        drug_names, chosen.drug_posts[top].tolist(), effect_names, pairs.of(effects[:, None] * width + top).tolist()
    )


def _commonest(counts: Counts) -> Counts:
    order = np.argsort(-counts.counts, kind="stable")
    return Counts(counts.keys[order], counts.counts[order])


def _by_kind(chosen: Selection, rows: Ints, *kinds: Kind) -> list[Ints]:
    column = chosen.ledger.said["kind"][rows]
    return [rows[column == int(kind)] for kind in kinds]
