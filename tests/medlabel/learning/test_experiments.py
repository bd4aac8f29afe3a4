"""Experiments on a class that is not among the 13."""

from dataclasses import replace

import numpy as np
import safetensors.numpy

from medlabel.learning.experiments.cells import run_cell
from medlabel.learning.experiments.design import Design
from medlabel.learning.experiments.report import report
from medlabel.learning.experiments.splits import Snapshot
from medlabel.learning.experiments.tally import CellSums
from medlabel.learning.selftraining.train import Workspace
from medlabel.progress import silent
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import Span
from tests import corpus

DESIGN = Design("paper-base", "default-base", repeats=1, folds=1, training_shares=(100,), dictionary_shares=(100,))


def tally():
    gold = [Example(text, (Span(*spans[0][:2], "WD"),), frozenset({"WD"})) for text, spans in corpus.labelled(40)]
    return run_cell(Snapshot(gold, frozenset(), {}, Dictionaries({})), DESIGN, DESIGN.plan(0), Workspace(), silent)


def test_an_experiment_scores_it_and_warns_of_few_posts():
    scores, own = tally()
    assert scores["second"]["f1_by_class"]["WD"] > 0.9
    results = report(DESIGN, {DESIGN.plan(0).setting: CellSums.from_bytes((own + own).to_bytes())})
    assert [test.label for test in results.tests] == ["WD"]
    assert "caution" in results.verdict


def test_the_cautious_p_is_never_the_smaller():
    own = tally()[1]
    even = replace(own, tokens=np.full_like(own.tokens, 9), fewest=np.array([[0], [9]]).repeat(len(own.labels), axis=1))
    [test] = report(DESIGN, {DESIGN.plan(0).setting: even}).tests
    assert test.cautious_p == test.p == 1


def test_a_tally_of_the_first_release_has_the_starter_classes():
    arrays = safetensors.numpy.load(tally()[1].to_bytes())
    del arrays["labels"]
    assert CellSums.from_bytes(safetensors.numpy.save(arrays)).labels == LABELS
