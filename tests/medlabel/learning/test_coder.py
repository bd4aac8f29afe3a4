from collections import Counter

import pytest

from annotate.models import Coding
from medlabel.learning.coder.nearest import Coder
from medlabel.text.inheritance import coder_phrases
from medlabel.text.vocabulary import Vocabulary, starter_vocabulary

VOTES = Counter({("nausea", "N"): 1, ("sick", "N"): 3, ("sick", "V"): 1, ("vomiting", "V"): 1, ("insomnia", "I"): 1})


def test_repeated_rows_are_votes():
    assert Coder(VOTES).guess(["sick", "nausea"]) == [("N", 0.75), ("N", 1.0)]


def test_spelling_alone_codes_a_misspelling_and_doubts_the_rest():
    misspelt, unrelated = Coder(VOTES).guess(["vomitting", "blue car"])
    assert misspelt.code == "V"
    assert unrelated.confidence < Coding.SURE < misspelt.confidence


def test_a_misspelt_word_is_mended_and_an_english_one_is_not():
    coder = Coder(Counter((name, name) for name in ["diarrhea", "itching", "rash"]))
    *misspelt, english = coder.guess(["diarrhia", "itchng", "etching"])
    assert misspelt == [("diarrhea", 0.9), ("itching", 0.9)]
    assert english.confidence < 0.9


def test_the_encoder_codes_by_meaning_and_doubts_the_rest(encoder):
    *guesses, unrelated = Coder(VOTES, encoder).guess(["couldn't sleep", "threw up", "queasy", "blue car"])
    assert [guess.code for guess in guesses] == ["I", "V", "N"]
    assert unrelated.confidence < Coding.SURE


def test_a_vocabulary_of_one_concept_is_not_sure_of_everything():
    [guess] = Coder(Counter({("nausea", "N"): 1})).guess(["rash"])
    assert guess.code == "N"
    assert guess.confidence < Coding.SURE


def test_the_starter_vocabulary_gives_each_phrase_one_concept():
    vocabulary = starter_vocabulary()
    codes = dict(vocabulary.votes.keys())
    assert len(vocabulary.names) >= 300
    assert len(codes) == len(vocabulary.votes)
    assert codes["couldn't sleep"] == codes["up all night"] == codes["insomnia"]


@pytest.mark.parametrize("phrase", ["much less energy", "gained a ton of weight", "long naps", "pressure shot up"])
def test_a_phrase_is_never_coded_as_its_opposite(phrase, encoder):
    names = ["energy increased", "weight gain poor", "insomnia", "blood pressure decreased"]
    [guess] = Coder(Counter((name, name) for name in names), encoder).guess([phrase])
    assert guess.confidence < Coding.SURE


@pytest.mark.parametrize("phrase", ["not sweating", "can't sweat", "less sweating", "never hungry"])
def test_the_lack_of_something_is_not_its_bare_name(phrase):
    [guess] = Coder(Counter((name, name) for name in ["night sweats", "sweating", "hungry", "rash"])).guess([phrase])
    assert guess.confidence < Coding.SURE


def test_inherited_phrases_serve_where_the_vocabularys_own_leave_a_doubt():
    votes = Counter({("myalgia", "M"): 1, ("muscle cramp", "C"): 1})
    coder = Coder(votes, lay={"sore muscles": "M", "aching all over": "M"})
    assert [guess.code for guess in coder.guess(["sore muscles", "all over aching", "muscle cramping"])] == [
        "M",
        "M",
        "C",
    ]


def test_a_phrase_whose_concept_the_vocabulary_lacks_stays_uncoded():
    votes, lay = coder_phrases(Vocabulary({"1": "Nausea", "2": "Rash"}), {}, Counter())
    assert all(guess.confidence < Coding.SURE for guess in Coder(votes, lay=lay).guess(["yawning", "lots of yawning"]))
