from collections import Counter
from pathlib import Path

import pytest

from medlabel.text.inheritance import coder_phrases, inheritance, wording
from medlabel.text.opposites import leaning
from medlabel.text.serious import SERIOUS, serious_test
from medlabel.text.vocabulary import Vocabulary, starter_senses, starter_vocabulary

CODES = dict(starter_vocabulary().votes.keys())


def named(*names):
    return Vocabulary({name: name for name in names})


def test_the_codes_of_the_first_release_keep_their_names():
    released = Path(__file__).with_name("released_concepts.txt").read_text(encoding="utf-8").strip().split("; ")
    assert set(released) <= set(starter_vocabulary().names.values())
    assert starter_vocabulary().names["ml:parkinsons-disease"] == "Parkinson's disease"


def test_every_concept_has_a_medical_name():
    assert all(len(sense.names) > 1 for sense in starter_senses() if not sense.narrower)


@pytest.mark.parametrize(
    ("phrase", "code"),
    [("lactic acidosis", "ml:lactic-acidosis"), ("napping", "ml:drowsiness"), ("myalgia", "ml:muscle-pain")],
)
def test_the_starter_files_a_phrase_under_its_own_concept(phrase, code):
    assert CODES[phrase] == code


def test_spelling_and_word_order_make_no_other_name():
    assert wording("Diarrhoea") == wording("diarrhea NOS")
    assert wording("Weight increased") == wording("increased weight") != wording("Weight decreased")


def test_medical_names_inherit_lay_phrases():
    found = inheritance(named("Myalgia", "Weight increased", "Weight gain poor", "Insomnia", "Diarrhea"))
    lay = ["muscle aches", "weight gain", "can't sleep", "the runs"]
    assert [found.phrases[phrase] for phrase in lay] == ["Myalgia", "Weight increased", "Insomnia", "Diarrhea"]
    assert found.heirs["ml:muscle-pain"] == "Myalgia"
    assert "headache" not in found.phrases


def test_a_narrower_sense_goes_to_its_own_name_if_the_vocabulary_has_it():
    assert inheritance(named("Insomnia")).phrases["can't fall asleep"] == "Insomnia"
    assert inheritance(named("Insomnia", "Initial insomnia")).phrases["can't fall asleep"] == "Initial insomnia"


def test_a_vocabularys_own_names_come_first():
    assert inheritance(named("Myalgia", "Muscle ache")).phrases["muscle aches"] == "Muscle ache"


def test_a_code_on_a_span_takes_over_only_the_starter_concept_of_its_name():
    votes, _ = coder_phrases(Vocabulary(), {"1": "Myalgia", "2": "Melanoma"}, Counter())
    codes = dict(votes.keys())
    assert [codes[phrase] for phrase in ("sore muscles", "melanoma", "leukemia")] == ["1", "2", "ml:cancer"]


@pytest.mark.parametrize(
    ("phrase", "name", "agreement"),
    [
        ("less energy", "energy increased", -1),
        ("weight gain", "weight gain poor", -1),
        ("can't lose weight", "weight decreased", -1),
        ("napping", "insomnia", -1),
        ("high blood sugar", "hypoglycaemia", -1),
        ("pulse went up", "bradycardia", -1),
        ("not hungry", "increased appetite", -1),
        ("low white cell count", "white blood cell count increased", -1),
        ("constipated", "diarrhoea", -1),
        ("gained 12 pounds", "weight increased", 1),
        ("no weight gain", "weight decreased", 0),
        ("lower back pain", "blood pressure increased", 0),
    ],
)
def test_opposites(phrase, name, agreement):
    assert leaning(phrase).agreement(leaning(name)) == agreement


@pytest.mark.parametrize(
    "name",
    [
        *("Stevens-Johnson syndrome", "Completed suicide", "Acute myocardial infarction", "Renal failure acute"),
        *("Deep vein thrombosis", "Status epilepticus", "Acute hepatic failure", "Ischaemic stroke"),
        *("Upper gastrointestinal hemorrhage", "Feeling suicidal (finding)", "Lactic acidosis", "Rhabdomyolysis"),
        *("Drug-induced liver injury", "Febrile neutropenia"),
    ],
)
def test_a_serious_event_is_serious_under_its_medical_names(name):
    assert serious_test()(name, "1")


@pytest.mark.parametrize(
    "name", ["Nausea", "Sleep paralysis", "Fear of death", "Night blindness", "Shock-like sensation", "Muscle damage"]
)
def test_a_name_that_only_holds_a_serious_word_is_not(name):
    assert not serious_test()(name, "1")


def test_the_list_is_the_curators():
    assert set(SERIOUS) <= set(starter_vocabulary().names.values())
    is_serious = serious_test(["Muscle pain", "10028813", "zaps"])
    assert [is_serious(*concept) for concept in [("Myalgia", ""), ("x", "10028813"), ("brain zaps", "")]] == [True] * 3
    assert not is_serious("Deep vein thrombosis", "")
