"""Scoring statements against gold, kept by post so that posts can be resampled.

A statement is right if gold has one of the same drug and group of kinds on overlapping words, there or where the post
repeats them. Repeats count once. An overall verdict follows from any statement of its group, and an indication from
an outcome.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from medlabel.statistics.bootstrap import resampling, with_interval
from medlabel.statistics.scores import Gain, Score, precision_recall_f1, score_of
from medlabel.text.spans import overlaps
from medlabel.text.statements import GROUP_OF, GROUPS, Statement


@dataclass(frozen=True)
class StatementScores:
    # post × group × (gold found, gold, predicted rightly, predicted)
    counts: NDArray[np.int64] = field(repr=False)

    def overall(self) -> Score:
        return score_of(self.counts.sum(axis=(0, 1)))

    def by_group(self) -> dict[str, Score]:
        """Return the score of each group of kinds that gold or the reader used."""
        return {group: score_of(row) for group, row in zip(GROUPS, self.counts.sum(axis=0), strict=True) if row.any()}


def score_statements(
    texts: Sequence[str], gold: Sequence[Sequence[Statement]], predicted: Sequence[Sequence[Statement]]
) -> StatementScores:
    """Score those of the predicted statements that count. Unlinked statements are left out on both sides."""
    counts = np.zeros((len(texts), len(GROUPS), 4), dtype=np.int64)
    for post, text, wanted, given in zip(counts, texts, gold, predicted, strict=True):
        sides = [[each for each in side if each.drug and each.counted] for side in (wanted, given)]
        for column, own, others in ((0, sides[0], sides[1]), (2, sides[1], sides[0])):
            right: dict[tuple[str, str, str], bool] = {}
            for each in own:
                key = GROUP_OF[each.kind], each.drug.casefold(), _words(text, each)
                right[key] = right.get(key) or is_borne_out(text, each, others)
            for (group, _, _), found in right.items():
                post[GROUPS.index(group), column : column + 2] += (found, 1)
    return StatementScores(counts)


def statement_gain(before: StatementScores, after: StatementScores) -> Gain:
    """Compare two readers' F1 on the same posts by a paired bootstrap over posts."""
    weights = resampling(len(before.counts))
    old, new = (precision_recall_f1(weights @ scores.counts.sum(axis=1))[2] for scores in (before, after))
    return Gain(*with_interval(new - old))


def is_borne_out(text: str, claim: Statement, others: Iterable[Statement]) -> bool:
    group, words, names = GROUP_OF[claim.kind], _words(text, claim), _names(text, claim)
    for other in others:
        theirs = _words(text, other)
        same_effect = overlaps(claim, other) or bool(words and theirs and (words in theirs or theirs in words))
        if GROUP_OF[other.kind] == group:
            follows = same_effect or claim.overall
        else:
            follows = same_effect and group == "use" and GROUP_OF[other.kind] != "harm"
        if follows and names & _names(text, other):
            return True
    return False


def _words(text: str, statement: Statement) -> str:
    return "" if statement.overall else text[statement.start : statement.end].lower()


def _names(text: str, statement: Statement) -> set[str]:
    """Return the words that name the drug, as a generic and as written. To share one is enough."""
    names = f"{statement.drug} {text[statement.drug_start or 0 : statement.drug_end or 0]}".lower()
    return set(re.findall(r"[^\W\d]{3,}", names)) - {"therapy"} or {statement.drug.lower()}
