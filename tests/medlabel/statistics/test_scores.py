import pytest

from medlabel.statistics.scores import Mistake, gain, mistakes, score
from medlabel.text.gold import Example
from medlabel.text.spans import Span

GOLD = Example("bad dry mouth and tremor on Zoloft", (Span(4, 13, "SD"), Span(18, 24, "SYM")), frozenset({"SD", "SYM"}))
PREDICTED = [Span(8, 13, "SD"), Span(18, 24, "SD"), Span(28, 34, "D")]


def test_tokens_and_spans_are_scored_on_the_covered_classes():
    scores = score([GOLD], [PREDICTED])
    assert scores.by_class() == {"SD": (0.5, 0.5, 0.5, 2), "SYM": (0, 0, 0, 1)}
    assert scores.micro() == pytest.approx((1 / 2, 1 / 3, 0.4, 3))
    assert (scores.macro().f1, scores.micro("strict").f1, scores.micro("relaxed").f1) == (0.25, 0, 0.5)


def test_symptoms_and_side_effects_can_be_merged():
    assert score([GOLD], [PREDICTED], merge=True).by_class() == {"SYM+SD": pytest.approx((1, 2 / 3, 0.8, 3))}


def test_nothing_scores_zero():
    assert score([], []).micro() == score([], []).macro() == (0, 0, 0, 0)


def test_a_gain_on_many_posts_is_clear_and_on_one_is_not():
    before = score([GOLD] * 20, [PREDICTED] * 20)
    assert gain(before, score([GOLD] * 20, [GOLD.spans] * 10 + [PREDICTED] * 10)).low > 0
    assert gain(before, score([GOLD] * 20, [GOLD.spans] + [PREDICTED] * 19)).low == 0


def test_mistakes_are_counted_by_their_words():
    assert mistakes([GOLD] * 2, [PREDICTED, [Span(0, 3, "SD"), GOLD.spans[1]]]) == [
        Mistake("dry mouth", "SD", "SD", 1),
        Mistake("tremor", "SYM", "SD", 1),
        Mistake("dry mouth", "SD", "O", 1),
        Mistake("bad", "O", "SD", 1),
    ]
