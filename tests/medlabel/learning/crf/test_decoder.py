"""crfsuite's own tagger is the oracle."""

from itertools import pairwise

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core import caching

from medlabel.learning.crf import adagrad, chain, crfsuite
from medlabel.learning.crf.adagrad import certain
from medlabel.learning.crf.corpus import bounds_of, encode, indexes
from medlabel.learning.crf.features import channel
from medlabel.learning.crf.model import Crf
from medlabel.learning.crf.tables import BAGS, add_gradients, add_rows
from medlabel.progress import silent
from medlabel.text.dictionary import Dictionaries

WORDS = ["dry", "mouth", "Gave", "me", "a", "rash", "20", ",", ".", "new"]
DICTIONARIES = Dictionaries({"SD": frozenset({"dry mouth", "rash"}), "CD": frozenset()})
TEMPLATE = {"word": (-2, -1, 0, 1), "spelling": (0,), "match": (-1, 0), "beside": (0,)}
seeds = st.integers(0, 2**32)


def made_up(random, words=WORDS):
    corpus = encode([" ".join(random.choice(words, random.integers(1, 25))) for _ in range(8)])
    return corpus, {name: channel(name, corpus, DICTIONARIES) for name in TEMPLATE}


def named(items, channels, numbering):
    """Give one corpus's attributes the numbers that they have in another."""
    numbers = {(name, feature): at for name in TEMPLATE for at, feature in enumerate(numbering[name].names)}

    def rename(name, slot, at):
        return f"{name}/{slot}/{numbers.get((name, channels[name].names[int(at)]), 'unseen')}"

    return [[rename(*attribute.split("/")) for attribute in item] for item in items]


@given(seeds, st.integers(1, 5))
def test_paths_probabilities_and_marginals_are_crfsuites(seed, used):
    random = np.random.default_rng(seed)
    (corpus, channels), (other, theirs) = made_up(random, WORDS[:-1]), made_up(random)
    tags = random.integers(used, size=len(corpus)).astype(np.uint8)  # some tags are never seen
    with crfsuite.trained(corpus, crfsuite.attributes(corpus, channels, TEMPLATE), tags, silent) as oracle:
        weights, transitions = crfsuite.read_weights(oracle, channels, TEMPLATE, 5)
        model = Crf(("SD", "SYM"), frozenset(), weights, transitions, DICTIONARIES)
        (path, probabilities), sureness = model.decode(other), model.weigh(other)[1]
        items = named(crfsuite.attributes(other, theirs, TEMPLATE), theirs, channels)
        for (first, last), probability in zip(pairwise(other.bounds), probabilities, strict=True):
            best, ours = oracle.tag(items[first:last]), list(map(str, path[first:last]))
            assert ours == best or oracle.probability(ours) == pytest.approx(oracle.probability(best), rel=1e-5)
            assert probability == pytest.approx(oracle.probability(ours), rel=1e-3)
            marginals = [oracle.marginal(tag, at) for at, tag in enumerate(ours)]
            assert sureness[first:last] == pytest.approx(marginals, abs=1e-4)


def test_descent_finds_the_model_that_crfsuite_finds():
    random, template = np.random.default_rng(0), {"word": (-1, 0, 1)}
    corpus = encode([" ".join(random.choice(WORDS, 12)) for _ in range(200)])
    channels = {"word": channel("word", corpus, DICTIONARIES)}
    tags = (random.random(len(corpus)) < corpus.word_ids / 12).astype(np.uint8)
    with crfsuite.trained(corpus, crfsuite.attributes(corpus, channels, template), tags, silent) as oracle:
        theirs = crfsuite.read_weights(oracle, channels, template, 3)
    targets = certain(corpus, tags, 3)
    ours = adagrad.fit(corpus, channels, template, targets, adagrad.Schedule(500, 1, 400, 0), 0, silent)
    one, two = (Crf(("SD",), frozenset(), *fitted, DICTIONARIES).weigh(corpus)[1] for fitted in (ours, theirs))
    assert np.abs(one - two).mean() < 0.02


@given(seeds)
def test_gradients_are_the_transpose_of_the_sums(seed):
    random = np.random.default_rng(seed)
    bounds, slots = bounds_of(random.integers(1, 9, size=4)), indexes([-2, 0, 1, *BAGS])
    ids = random.integers(5, size=bounds[-1], dtype=np.int32)
    table, errors = random.random((5, len(slots), 3), np.float32), random.random((len(ids), 3), np.float32)
    scores, gradients = np.zeros_like(errors), np.zeros_like(table)
    add_rows(scores, ids, table, slots, bounds)
    add_gradients(errors, ids, gradients, slots, bounds)
    assert (scores * errors).sum() == pytest.approx((gradients * table).sum(), rel=1e-4)


def test_an_endless_sentence_with_extreme_scores_stays_finite():
    random = np.random.default_rng(0)
    arguments = random.normal(0, 80, (20_000, 5)).astype(np.float32), random.normal(0, 20, (5, 5)), indexes([0, 20_000])
    assert chain.marginals(*arguments).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert 0 <= chain.best_paths(*arguments)[1][0] <= 1


@pytest.mark.parametrize("data_folder", [True, False])
def test_loops_compile_where_the_install_and_the_home_are_read_only(monkeypatch, tmp_path, data_folder):
    def refuse(locator):
        raise OSError("read-only")

    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    for locator in (caching.InTreeCacheLocator, caching.UserWideCacheLocator):
        monkeypatch.setattr(locator, "ensure_cache_path", refuse)
    monkeypatch.setenv("MEDLABEL_HOME", str(tmp_path) if data_folder else "/dev/null/nowhere")
    assert chain.compiled(lambda number: number + 1)(1) == 2
    assert any(tmp_path.rglob("*.nbc")) == data_folder
