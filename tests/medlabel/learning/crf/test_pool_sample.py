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
    assert 2000 < len(sample) + 60 * (len(sample.forms) - 1) <= 10_000


def test_the_teacher_stops_at_its_tokens_or_at_its_distinct_words(monkeypatch):
    monkeypatch.setattr("medlabel.learning.crf.teacher.MOST_WORDS", 100)
    pool = encode([f"{2 * number} {2 * number + 1}" for number in range(500)])
    assert [len(texts_to_teach(pool, encode([]), tokens)) for tokens in (0, 20, 21, 1000)] == [0, 10, 11, 50]


def test_the_teacher_takes_the_same_texts_from_a_sample_as_from_the_whole():
    sample = pool_sample(PROSE, 5000)
    taught = [texts_to_teach(encode(list(pool.values())), encode([]), 2000) for pool in (sample, PROSE)]
    assert len(taught[0]) < len(sample) < len(PROSE)
    assert taught[0] == taught[1]
