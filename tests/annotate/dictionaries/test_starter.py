import subprocess
import sys

import pytest

from annotate.dictionaries.search import spelt
from annotate.dictionaries.store import is_term
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import normalise
from medlabel.text.drug_package import medicines, plain_generic
from medlabel.text.starter import expand, generic_name, starter_dictionaries


def labelled(text):
    return [(text[span.start : span.end], span.label) for span in starter_dictionaries().label(text)]


def test_the_starter_lists_label_a_post_with_every_class():
    text = "Sinemet 2.5mg daily hardly helped the tremor in my hand. Very bad dry mouth, no rash."
    assert labelled(text) == [
        *[("Sinemet", "D"), ("2.5", "CD"), ("mg", "DOSE"), ("daily", "TMCO"), ("hardly", "PRE"), ("helped", "P")],
        *[("tremor", "SYM"), ("hand", "BPOC"), ("Very", "INT"), ("bad", "N"), ("dry mouth", "SD"), ("no", "NG")],
        ("rash", "SD"),
    ]


@pytest.mark.parametrize("text", ["no appetite", "can’t sleep", "Brain zaps", "nausia", "light-headed"])
def test_patients_own_words_are_one_side_effect(text):
    assert labelled(text) == [(text, "SD")]


def test_ordinary_words_are_left_alone():
    assert labelled("She sits down with oats, water and generics, then goes back to work. May I add it?") == []


@pytest.mark.parametrize(
    ("name", "generic"),
    [
        ("Crestor", "rosuvastatin"),
        ("SERTRALINE", "sertraline"),
        ("paracetamol", "acetaminophen"),
        ("Sinemet", "carbidopa/levodopa"),
        ("levodopa / carbidopa", "carbidopa/levodopa"),
        ("Madopar", "benserazide/levodopa"),
        ("Stalevo", "carbidopa/entacapone/levodopa"),
        ("Inderal", "propranolol"),
        ("Duragesic", "fentanyl"),
        ("Aimovig", "erenumab"),
        ("testosterone", "testosterone"),
        ("antibiotics", None),
        ("banana", None),
    ],
)
def test_a_name_leads_to_its_generic(name, generic):
    assert generic_name(name) == generic


def test_a_generic_name_leads_to_itself():
    generics = set(map(generic_name, starter_dictionaries().terms["D"])) - {None}
    assert {name for name in generics if generic_name(name) not in (name, None)} == set()


@pytest.mark.parametrize("title", ["zetamine and alphamine", "zetamine/alphamine patch", "alphamine, zetamine (oral)"])
def test_a_combination_has_one_name(title):
    assert plain_generic(title) == "alphamine/zetamine"


def test_every_starter_term_can_be_exported_typed_and_removed():
    terms = starter_dictionaries().terms
    assert set(terms) == set(LABELS)
    assert len(terms["SD"] | terms["SYM"]) > 3000
    for term in frozenset().union(*terms.values()):
        assert is_term(term) and normalise(term) == term == normalise(spelt(term))
        assert not set("{|}") & set(term)


def test_only_the_terms_listed_as_either_are_in_two_dictionaries():
    terms = starter_dictionaries().terms
    shared = {term for a in LABELS for b in LABELS if a < b for term in terms[a] & terms[b]}
    assert shared == set(starter_dictionaries().preferred)


def test_braces_give_choices():
    assert list(expand("{leg|foot} cramp{|s}, Flu-like")) == [
        *["leg cramp", "leg cramps", "foot cramp", "foot cramps", "flu - like"]
    ]


def test_formulas_foods_and_proteins_are_not_medicines():
    names = {"brandex": "madeupine", "2-(4-methyl)ethanamine": "madeupine", "oats": "oat", "raremab": "raremab"}
    facts = {"madeupine": {"nhs_url": ""}, "oat": {"drugbank_id": ""}, "raremab": {"drugbank_id": ""}}
    data = {"drug_variant_to_canonical": {name: [to] for name, to in names.items()}, "drug_canonical_to_data": facts}
    assert dict(medicines(data)) == {"brandex": "madeupine", "raremab": "raremab"}


def test_the_starter_loads_neither_django_nor_the_drug_package():
    code = "import sys; from medlabel.text.starter import *; starter_dictionaries(); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"django", "drug_named_entity_recognition"} & set(modules)
