from collections import Counter

import numpy as np
import pytest

from medlabel.learning.neural.choices import has_extra

if not has_extra():
    pytest.skip("needs the neural extra: pip install '.[neural]'", allow_module_level=True)

from medlabel.learning.coder.fine_tuned import FineTunedCoder
from medlabel.learning.neural import classifier as module
from medlabel.learning.neural.classifier import load_classifier, train_classifier

PHRASES = {"cannot sleep": "insomnia", "awake all night": "insomnia", "sick stomach": "nausea", "skin rash": "rash"}


@pytest.fixture(scope="module")
def classifier(encoder):
    return train_classifier(list(PHRASES), list(PHRASES.values()), encoder=encoder)


def test_it_sorts_phrases_that_it_never_saw(classifier):
    best = classifier.probabilities(["no sleep", "rash on my skin", "my stomach is sick"]).argmax(1)
    assert [classifier.labels[index] for index in best] == ["insomnia", "rash", "nausea"]


def test_its_files_give_the_same_answers(classifier):
    texts = ["no sleep", "", "a rash. " * 200]
    assert np.array_equal(load_classifier(classifier.files()).logits(texts), classifier.logits(texts))


def test_the_end_of_a_long_text_counts(classifier):
    first, second = classifier.logits(["it was fine. " * 200 + end * 40 for end in ("cannot sleep. ", "skin rash. ")])
    assert first[0] - first[2] > second[0] - second[2]


def test_the_coder_trains_once_for_a_vocabulary(encoder, tmp_path, monkeypatch):
    votes = Counter(PHRASES.items())
    guesses = FineTunedCoder(votes, encoder, tmp_path).guess(["no sleep", "skin rash"])
    assert [guess.code for guess in guesses] == ["insomnia", "rash"]
    monkeypatch.setattr(module, "train_classifier", None)
    assert FineTunedCoder(votes, encoder, tmp_path).guess(["no sleep", "skin rash"]) == guesses
