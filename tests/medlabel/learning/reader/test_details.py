import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.learning.reader.details import post_details
from medlabel.learning.reader.examples import Passage
from medlabel.text.statements import Statement


def about(text, words, drug):
    start = text.lower().index(words)
    return Statement(start, start + len(words), drug, "side_effect")


def doses(text, column=""):
    return [(dose.drug, dose.dose) for dose in post_details(Passage(text, column), []).doses]


@pytest.mark.parametrize(
    ("text", "drug", "dose"),
    [
        ("Zoloft 50MG gave me nausea.", "sertraline", "50 mg"),
        ("I take 50 milligrams of Zoloft. Nausea.", "sertraline", "50 mg"),
        ("Xanax .50 mgs gave me nausea.", "alprazolam", "0.5 mg"),
        ("Sinemet 25/100 mg gave me nausea.", "carbidopa/levodopa", "25/100 mg"),
        ("Sinemet 25/100 gave me nausea.", "carbidopa/levodopa", "25/100"),
        ("Two tablets of Sinemet gave me nausea.", "carbidopa/levodopa", "2 tablets"),
        ("Zoloft 50 mg at first. Then 100 mg. Nausea.", "sertraline", ""),
        ("Zoloft 50 mg at first. Nausea at 100 mg.", "sertraline", "100 mg"),
    ],
)
def test_a_statement_gets_the_dose_that_can_be_told(text, drug, dose):
    assert post_details(Passage(text), [about(text, "nausea", drug)]).statements[0].dose == dose


@pytest.mark.parametrize(
    ("spellings", "dose"),
    [
        (["half a tablet", "one half tablet", "0.5 tablets", "1/2 tab", "½ pill", ".5 pills"], "0.5 tablet"),
        (["1.5 tablets", "1 1/2 tabs", "1-1/2 tablets", "1½ pills", "1 ½ tabs", "one and a half pills"], "1.5 tablets"),
        (["2 and a half tabs", "Two and a Half tablets"], "2.5 tablets"),
        (["2 pills", "two tabs", "Two Tablets"], "2 tablets"),
        (["half a mg", "0.50 MG"], "0.5 mg"),
    ],
)
def test_a_dose_is_counted_under_one_spelling(spellings, dose):
    assert {found for each in spellings for _, found in doses(f"I take {each} of Xanax.")} == {dose}


def test_statements_on_the_same_words_each_get_their_own_drugs_dose():
    text = "Zoloft 50 mg and Xanax 1 mg and Prozac. Severe nausea."
    said = [about(text, "nausea", drug) for drug in ("sertraline", "fluoxetine", "alprazolam")]
    found = [(each.dose, each.strength) for each in post_details(Passage(text), said).statements]
    assert found == [("50 mg", "strong"), ("", "strong"), ("1 mg", "strong")]


def test_each_dose_goes_to_the_drug_beside_it():
    assert doses("Zoloft 50 mg and 1 mg of Xanax.") == [("sertraline", "50 mg"), ("alprazolam", "1 mg")]


@pytest.mark.parametrize(
    ("text", "dose"),
    [("Seroquel 200, at night", "200"), ("He takes a 10/100 Sinemet", "10/100"), ("On Zoloft (25) now", "25")],
)
def test_a_number_beside_a_drug_is_its_strength(text, dose):
    assert [found for _, found in doses(text)] == [dose]


@pytest.mark.parametrize(
    "text",
    [
        "Sinemet 3 xs a day",
        "I began Zoloft 10 weeks ago",
        "On Zoloft 2019 to date",
        "Zoloft 10 to 12 weeks",
        "One dose of Zoloft",
        "My uric acid is 9.2 mg/dL on allopurinol",
        "Someone pills it on",
    ],
)
def test_other_numbers_are_no_doses(text):
    assert doses(text) == []


def test_strength_and_timing():
    text = "Severe nausea for 3 weeks. The rash was mild. Headache."
    details = post_details(Passage(text), [about(text, words, "") for words in ("nausea", "rash", "headache")])
    assert [each.strength for each in details.statements] == ["strong", "mild", ""]
    assert [each.timing and text[slice(*each.timing)] for each in details.statements] == ["3 weeks", None, None]


def test_a_post_is_about_its_column_its_text_and_its_statements():
    text = "This antidepressant, Prozac and Zorvex gave me a rash."
    found = Statement(49, 53, "zorvex", "side_effect", 32, 38)
    drugs = post_details(Passage(text, "Zoloft; Xanax"), [found]).drugs
    assert [(drug.name, drug.start) for drug in drugs] == [
        ("fluoxetine", 21),
        ("zorvex", 32),
        ("sertraline", None),
        ("alprazolam", None),
    ]


@given(st.lists(st.sampled_from(["Zoloft", "5", ".5", "25/100", "mg", "of", "(", " ", "\n", "😩", "week", "but", ">"])))
def test_details_lie_inside_any_text(words):
    text = "".join(words) + " rash"
    details = post_details(Passage(text), [about(text, "rash", "sertraline")])
    assert all(0 <= dose.start < dose.end <= len(text) for dose in details.doses)
    assert len(details.statements) == 1
