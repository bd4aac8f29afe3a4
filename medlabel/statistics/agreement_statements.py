"""Agreement on statements: F1, and κ on the kind of each drug and effect that either person linked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from medlabel.statistics.agreement_counts import SharedPost
from medlabel.statistics.agreement_report import AgreementReport, Estimate, StatementPair, StatementReport
from medlabel.statistics.bootstrap import grouped_resampling, resampled_sums
from medlabel.statistics.kappa import estimate, measure, ratio
from medlabel.text.spans import overlaps
from medlabel.text.statements import KINDS, Statement

UNLINKED = "none"  # the kind that a person gives to a link which only the other made
CATEGORIES = (*KINDS, UNLINKED)

NO_STATEMENT = "neither found a statement"
ONE_KIND = "both gave every link the same kind, so chance alone explains their agreement"


def measure_agreement(posts: Sequence[SharedPost]) -> AgreementReport:
    """Return the whole report, on spans and on statements."""
    return replace(measure(posts), statements=measure_statements(posts))


def measure_statements(posts: Sequence[SharedPost]) -> StatementReport | None:
    """Return None if no two annotators have finished the statements of one post."""
    tables: dict[tuple[str, str], dict[int, np.ndarray]] = defaultdict(dict)
    numbers: dict[int, int] = {}
    for post in posts:
        stated = {name: own.statements for name, own in post.versions.items() if own.statements is not None}
        for a, b in combinations(sorted(stated), 2):
            tables[a, b][numbers.setdefault(post.pk, len(numbers))] = _confusion(stated[a], stated[b])
    if not tables:
        return None
    weights = grouped_resampling(len(numbers))
    pairs, pooled = [], np.zeros((len(CATEGORIES), len(CATEGORIES), len(weights)))
    for pair, by_post in sorted(tables.items()):
        sums = resampled_sums(np.array(list(by_post.values())), np.array(list(by_post)), weights)
        pairs.append(StatementPair(pair, len(by_post), int(sums[..., 0].sum()), *_scores(sums, len(by_post))))
        pooled += sums
    confusion = pooled[..., 0].astype(int).tolist()
    return StatementReport(len(numbers), *_scores(pooled, len(numbers)), pairs, list(CATEGORIES), confusion)


def _confusion(first: Sequence[Statement], second: Sequence[Statement]) -> np.ndarray:
    """Count links by the first's kind and the second's. Two statements of one drug on overlapping words are a link."""
    candidates = [
        (a.kind != b.kind, abs(a.start - b.start) + abs(a.end - b.end), i, j)
        for i, a in enumerate(first)
        for j, b in enumerate(second)
        if overlaps(a, b) and a.drug.casefold() == b.drug.casefold()
    ]
    table = np.zeros((len(CATEGORIES), len(CATEGORIES)), dtype=np.int32)
    left, right = dict(enumerate(first)), dict(enumerate(second))
    for *_, i, j in sorted(candidates):  # equal kinds pair first, and then the nearest edges
        if i in left and j in right:
            table[CATEGORIES.index(left.pop(i).kind), CATEGORIES.index(right.pop(j).kind)] += 1
    for a in left.values():
        table[CATEGORIES.index(a.kind), -1] += 1
    for b in right.values():
        table[-1, CATEGORIES.index(b.kind)] += 1
    return table


def _scores(tables: np.ndarray, posts: int) -> tuple[Estimate, Estimate]:
    """Return F1 and κ from a confusion table for each resample."""
    first, second, same = tables.sum(1), tables.sum(0), tables.trace()
    links, chance = first.sum(0), (first * second).sum(0)
    f1 = ratio(2 * same, first[:-1].sum(0) + second[:-1].sum(0))
    kappa = ratio(links * same - chance, links**2 - chance)
    return estimate(f1, NO_STATEMENT, posts), estimate(kappa, ONE_KIND if links[0] else NO_STATEMENT, posts)
