from dataclasses import replace

import pytest

from medlabel.statistics.statement_scores import score_statements, statement_gain
from medlabel.text.statements import Statement

TEXT = "Rash again. Zoloft gave me a rash and helped my mood."
RASH, MOOD = Statement(29, 33, "sertraline", "side_effect"), Statement(48, 52, "sertraline", "improved")


def scored(predicted, posts=1):
    return score_statements([TEXT] * posts, [[RASH, MOOD]] * posts, [predicted] * posts)


@pytest.mark.parametrize(
    ("predicted", "precision", "recall"),
    [
        ([RASH], 1, 0.5),
        ([replace(RASH, start=0, end=4, kind="worsened"), RASH], 1, 0.5),
        ([replace(RASH, drug="fluoxetine"), MOOD], 0.5, 0.5),
        ([replace(MOOD, kind="indication")], 1, 0),
        ([replace(MOOD, start=38, end=44, overall=True)], 1, 0),
        ([RASH, replace(MOOD, confidence=0.01), replace(MOOD, drug="")], 1, 0.5),
    ],
)
def test_what_is_right(predicted, precision, recall):
    assert scored(predicted).overall()[:2] == (precision, recall)


def test_groups_are_scored_apart():
    assert {group: score.f1 for group, score in scored([RASH]).by_group().items()} == {"harm": 1, "help": 0}


def test_a_reader_that_is_better_on_every_post_clearly_gains():
    assert statement_gain(scored([RASH], 20), scored([RASH, MOOD], 20)).low == pytest.approx(1 / 3)
