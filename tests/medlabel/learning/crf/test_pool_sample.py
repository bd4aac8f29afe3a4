import random

import pytest

from medlabel.learning.crf.corpus import encode
from medlabel.learning.crf.teacher import texts_to_teach
from medlabel.learning.selftraining.pool_sample import pool_sample


def pool_of(words, gap=" "):
    chance = random.Random(0)
    return {key: gap.join(chance.choices(words, k=40)) for key in range(500)}


PROSE = pool_of(["the", "pills", "gave", "me", "nausea."])


def test_a_pool_that_fits_is_left_as_it_is():
    assert list(pool_sample(PROSE).items()) == list(PROSE.items())


@pytest.mark.parametrize("gap", [" ", "\n", ","])
@pytest.mark.parametrize("words", [["a", "b"], ["1-2-3-4-5-6"], [str(number) for number in range(10_000)]])
def test_a_sample_is_bounded_by_its_tokens_and_its_distinct_words(words, gap):
    sample = encode(list(pool_sample(pool_of(words, gap), 10_000).values()))
    assert 2000 < len(sample) + 30 * (len(sample.forms) - 1) <= 10_000


def test_few_tokens_do_not_make_room_for_any_number_of_words(monkeypatch):
    monkeypatch.setattr("medlabel.learning.selftraining.pool_sample.MOST_WORDS", 100)
    assert len(pool_sample({key: f"{2 * key} {2 * key + 1}" for key in range(500)})) == 50


def test_the_teacher_takes_the_same_texts_from_a_sample_as_from_the_whole():
    sample = pool_sample(PROSE, 5000)
    taught = [texts_to_teach(encode(list(pool.values())), encode([]), 2000) for pool in (sample, PROSE)]
    assert len(taught[0]) < len(sample) < len(PROSE)
    assert taught[0] == taught[1]
