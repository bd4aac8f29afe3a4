"""The paper's tables and tests, from the tallies."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from medlabel.learning.experiments.design import CONTENDERS, Design, Setting
from medlabel.learning.experiments.tally import UNIT, CellSums
from medlabel.statistics.bootstrap import Interval, with_interval
from medlabel.text.classes import MERGED

POOLED_FROM = 50
ENOUGH_TOKENS = 500  # labelled ones, in the test posts of a cell

# Each measure's title, and where a tally holds it for both contenders.
MEASURES = {
    "macro_f1": ("Token F1, macro", "scores", (0, 0, 2)),
    "micro_f1": ("Token F1, micro", "scores", (0, 1, 2)),
    "macro_only": ("Tokens that only one got right, macro", "shares", (0,)),
    "micro_only": ("Tokens that only one got right, micro", "shares", (1,)),
    "strict_f1": ("Strict span F1", "scores", (1, 1, 2)),
    "relaxed_f1": ("Relaxed span F1", "scores", (2, 1, 2)),
    "macro_precision": ("Token precision, macro", "scores", (0, 0, 0)),
    "macro_recall": ("Token recall, macro", "scores", (0, 0, 1)),
    "micro_precision": ("Token precision, micro", "scores", (0, 1, 0)),
    "micro_recall": ("Token recall, micro", "scores", (0, 1, 1)),
}


@dataclass(frozen=True)
class Entry:
    """One measure under one setting, in percent. The shares from 50% up are pooled as 50."""

    measure: str
    setting: Setting
    cells: int
    first: Interval
    second: Interval
    gain: Interval

    @property
    def clear(self) -> bool:
        return self.gain.low > 0 or self.gain.high < 0


@dataclass(frozen=True)
class McNemar:
    """One class under one setting: the mean tokens that only one contender got right."""

    label: str
    setting: Setting
    cells: int
    x12: Interval
    x21: Interval
    p: float
    cautious_p: float  # on the minima over the cells, and never below p


@dataclass(frozen=True)
class Results:
    verdict: str
    gain: Interval | None
    entries: list[Entry]
    tests: list[McNemar]


def report(design: Design, tallies: Mapping[Setting, CellSums]) -> Results:
    pooled = defaultdict(list)
    for setting, tally in sorted(tallies.items()):
        shares = min(setting.dictionary_share, POOLED_FROM), min(setting.training_share, POOLED_FROM)
        pooled[Setting(setting.merged, *shares)].append(tally)
    entries = [_entry(measure, setting, own) for measure in MEASURES for setting, own in sorted(pooled.items())]
    tests = [test for setting, tally in sorted(tallies.items()) for test in _tests(setting, tally)]
    unmerged = [tally for setting, tally in sorted(tallies.items()) if not setting.merged]
    gain = _entry("micro_f1", Setting(False, 0, 0), unmerged).gain if unmerged else None
    tokens = round(np.mean([tally.support.sum() / tally.cells for tally in unmerged] or [0]))
    return Results(_verdict(design, gain, tokens), gain, entries, tests)


def _entry(measure: str, setting: Setting, tallies: Sequence[CellSums]) -> Entry:
    """Each setting weighs the same, however many subsets it has."""
    _, array, place = MEASURES[measure]
    first, second = np.mean([getattr(t, array)[:, *place] / t.cells for t in tallies], axis=0) * 100 / UNIT
    values = (with_interval(side) for side in (first, second, second - first))
    return Entry(measure, setting, sum(tally.cells for tally in tallies), *values)


def _tests(setting: Setting, tally: CellSums) -> list[McNemar]:
    tests = []
    for at in np.flatnonzero(tally.support):
        x12, x21 = (with_interval(side / tally.cells) for side in tally.tokens[:, at])
        label = MERGED if setting.merged and tally.labels[at] == "SD" else tally.labels[at]
        p = mcnemar(x12.value, x21.value)
        tests.append(McNemar(label, setting, tally.cells, x12, x21, p, max(p, mcnemar(*tally.fewest[:, at]))))
    return tests


def mcnemar(x12: float, x21: float) -> float:
    """Return the p-value of McNemar's χ², without a continuity correction."""
    return float(chdtrc(1, (x12 - x21) ** 2 / (x12 + x21))) if x12 + x21 else 1.0


def _verdict(design: Design, gain: Interval | None, tokens: int) -> str:
    if gain is None:
        return "No result has come in yet."
    caution = (
        f" Take this with caution: each test had only about {tokens} labelled words. Label more, and run it again."
        if tokens < ENOUGH_TOKENS
        else ""
    )
    if gain.low == gain.high == 0:
        return f"No gain is shown: both have the same token F1 on every test post.{caution}"
    judgement = "The gain is real" if gain.low > 0 else "The loss is real" if gain.high < 0 else "No gain is shown"
    return (
        f"{judgement}: {CONTENDERS[design.second]} scores {abs(gain.value):.2f} points of token F1 "
        f"{'above' if gain.value >= 0 else 'below'} {CONTENDERS[design.first]} "
        f"(95% interval {gain.low:+.2f} to {gain.high:+.2f}).{caution}"
    )
