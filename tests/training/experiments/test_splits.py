from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chisquare

from medlabel.errors import UserError
from medlabel.learning.experiments.design import PRESETS, Plan, Setting, design_for
from medlabel.learning.experiments.report import mcnemar
from medlabel.learning.experiments.splits import Snapshot, split
from medlabel.statistics.scores import score
from medlabel.text.dictionary import Dictionaries

TERMS = Dictionaries({"SD": frozenset("abcd"), "SYM": frozenset("efgh"), "D": frozenset("x")})


def cell(examples, fold=0, subset=0, merged=False, dictionary=100, training=100):
    plan = Plan(0, fold, subset, Setting(merged, dictionary, training))
    return split(Snapshot(examples, frozenset(), {}, TERMS), plan, seed=1)


def test_the_papers_grid_has_every_cell_once():
    design = PRESETS["paper"]
    assert design.size == 100 * 5 * (10 + 4 + 2 + 1 + 1) * 5 * 2
    assert len({design.plan(index) for index in range(1000)}) == 1000
    assert design.plan(design.size - 1)[:3] == (99, 4, 9)


def test_one_fold_trains_and_a_third_of_the_rest_validates(examples):
    cells = [cell(examples, fold) for fold in range(5)]
    assert {(len(c.data.gold), len(c.data.validation), len(c.test)) for c in cells} == {(8, 11, 21)}
    assert {post for c in cells for post in c.data.gold} == set(examples)


def test_the_subsets_of_a_share_are_disjoint(examples):
    subsets = [cell(examples, subset=subset, training=25).data.gold for subset in range(4)]
    assert [post for subset in subsets for post in subset] == cell(examples).data.gold


def test_only_the_effect_dictionaries_are_thinned(examples):
    none, quarter, half = (cell(examples, dictionary=share).data.dictionaries.terms for share in (0, 25, 50))
    assert (none["SD"], none["SYM"], none["D"]) == (set(), set(), {"x"})
    assert len(half["SD"] | half["SYM"]) == 4
    assert quarter["SD"] | quarter["SYM"] < half["SD"] | half["SYM"]


def test_merging_retrains_with_one_class(examples):
    merged = cell(examples, merged=True)
    assert {span.label for post in (*merged.data.gold, *merged.test) for span in post.spans} == {"SD"}
    assert merged.data.dictionaries.terms["SD"] == set("abcdefgh")


def test_mcnemar_is_a_chi_square_test_of_the_two_counts():
    assert mcnemar(10, 25) == pytest.approx(chisquare([10, 25]).pvalue)
    assert mcnemar(0, 0) == 1


@pytest.mark.parametrize("changes", [{"second": "paper-base"}, {"folds": 6}, {"training_shares": [33]}, {"seed": -1}])
def test_a_bad_design_is_refused(changes):
    with pytest.raises(UserError):
        design_for(**changes)


def test_a_class_that_a_resample_lacks_does_not_lower_its_macro_f1(examples):
    posts = [examples[0], replace(examples[1], spans=examples[1].spans[:1])]
    perfect = score(posts, [post.spans for post in posts])
    assert (perfect.resampled(np.array([[1, 1], [0, 2]])) == 1).all()
