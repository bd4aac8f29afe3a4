import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medlabel.errors import UserError
from medlabel.learning.reader.decoding import statements_of
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.learning.reader.model import NEURAL_WEIGHTS, STARTER_WEIGHTS, load_reader
from medlabel.learning.reader.starter.examples import parse_post, written_posts
from medlabel.learning.reader.targets import CLASSES
from medlabel.learning.reader.train import train_reader
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Check, Statement, checked_statements


def counted(text, reader=None, **context):
    [read] = (reader or load_reader()).read([Passage(text, **context)])
    return [each for each in read if each.counted]


def said(text, reader=None, **context):
    return {(each.drug, each.kind, text[each.start : each.end]) for each in counted(text, reader, **context)}


@pytest.fixture(params=["encoder", "no_encoder"])
def either_way(request):
    request.getfixturevalue(request.param)


# None of these is among the posts that the starter has learnt from.
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Paxil gave me a rash.", [("paroxetine", "side_effect", "rash")]),
        ("Aleve really helped my back pain.", [("naproxen", "improved", "back pain")]),
        ("Zantac didn't help my heartburn.", [("ranitidine", "no_effect", "heartburn")]),
        ("I take Topamax for migraines.", [("topiramate", "indication", "migraines")]),
        ("Lithium stopped my suicidal thoughts.", [("lithium", "improved", "suicidal thoughts")]),
        ("I stopped Lyrica because of swelling and switched to Cymbalta.", [("pregabalin", "side_effect", "swelling")]),
        ("Does anyone know if Paxil can cause a rash?", []),
        ("I haven't had any headaches with Paxil.", []),
        ("> Paxil gave me a rash\nThat sounds awful.", []),
    ],
)
def test_plain_reports(either_way, text, expected):
    assert {each for each in said(text) if expected or each[1] == "side_effect"} == set(expected)


@pytest.mark.parametrize(
    "text", ["I didn't have any nausea.", "Didn't notice any hair loss.", "I haven't had any side effects like nausea."]
)
def test_a_plain_denial_never_counts(either_way, text):
    assert "side_effect" not in {each.kind for each in counted(text, drug="Zoloft")}


@pytest.mark.parametrize("words", ["oral meds", "the OTC pill", "the generic"])
def test_words_that_fit_any_drug_are_not_counted_as_one(either_way, words):
    drugs = {each.drug for each in counted(f"I started {words} and it gave me a rash.", drug="Zoloft")}
    assert drugs == {"sertraline"}


@pytest.mark.parametrize(
    ("words", "drugs"),
    [
        ("Carpidopa levodopa", ["carbidopa/levodopa"]),
        ("levodopa carbidopia", ["carbidopa/levodopa"]),
        ("carbidoba-levodopa", ["carbidopa/levodopa"]),
        ("hydrocodone acetaminophen", ["acetaminophen/hydrocodone"]),
        ("Tylenol/Advil", ["acetaminophen", "ibuprofen"]),
    ],
)
def test_a_products_ingredients_are_one_drug_however_they_are_typed(either_way, words, drugs):
    assert sorted(each.drug for each in counted(f"I took {words} and it gave me nausea.")) == drugs


def test_serious_side_effects_are_a_verdict_and_no_complaint(either_way):
    assert [each.overall for each in counted("Paxil gave me serious side effects.")] == [True]


def test_a_lack_is_a_complaint(either_way):
    assert [each.kind for each in counted("It left me with no appetite.", drug="Zoloft")] == ["side_effect"]


@pytest.mark.parametrize(("column", "kinds"), [("", []), ("Zoloft; Abilify", ["indication"])])
def test_an_indication_with_no_drug_does_not_leave_its_place_to_an_outcome(column, kinds):
    [[post]] = load_reader().described([Passage("I take my meds for seizures.", column)], None, None)
    chances = np.array([[{"indication": 0.55, "improved": 0.45}.get(kind, 0) for kind in CLASSES]], np.float32)
    read = statements_of(post.post, post.pairs[-1:], chances, np.eye(1, 4, dtype=np.float32))
    assert [each.kind for each in read if each.counted] == kinds


def test_a_drug_that_no_dictionary_has_is_found(encoder):
    assert said("I started Zorvexa last week and it gave me nausea.") == {("zorvexa", "side_effect", "nausea")}


@pytest.mark.parametrize("name", ["anti-sickness tablets", "anti tremor meds", "anti-vertigo pills"])
def test_a_prefix_is_no_drug(encoder, name):
    [read] = load_reader().read([Passage(f"She was put on {name} and they gave her a rash.")])
    assert read
    assert "anti" not in {each.drug for each in read}


def test_a_short_name_goes_to_the_drug_that_the_post_names_in_full(encoder):
    drugs = {drug for drug, _, _ in said("My doctor prescribed allopurinol. The allo gave me a rash.")}
    assert drugs == {"allopurinol"}


@pytest.mark.parametrize(
    ("context", "drug"),
    [
        ({"drug": "PAXIL 20mg"}, "paroxetine"),
        ({"parent": "Is anyone here on Paxil?"}, "paroxetine"),
        ({"parent": "Paxil or Prozac?"}, ""),
        ({"drug": "Paxil, Prozac"}, ""),
        ({}, ""),
    ],
)
def test_an_unnamed_drug_is_the_columns_or_the_parents_or_unknown(either_way, context, drug):
    [found] = counted("This medicine gave me terrible headaches.", **context)
    assert (found.drug, found.drug_start, found.kind) == (drug, None, "side_effect")


@pytest.mark.parametrize(
    "text",
    [
        "A charity walk for arthritis",
        "My aunt has dizziness and headaches, and lately she is very confused.",
        "Gardening helps my stiffness.",
    ],
)
def test_a_post_that_speaks_of_no_treatment_has_no_statement(either_way, text):
    assert load_reader().read([Passage(text)]) == [[]]


@pytest.mark.parametrize(
    "text",
    [
        "Better Treatments for Arthritis Are on the Way",
        "Kalamazoo Gym Helps Seniors With Tremors",
        "Toshiba Device Reduces Pain in Small Trial",
    ],
)
def test_a_headline_counts_for_no_drug(encoder, text):
    assert not any(each.drug for each in counted(text))


@pytest.mark.parametrize("text", ["It gave me nausea.", "The side effects are bad. I have nausea all day."])
def test_a_treatment_need_not_be_named(either_way, text):
    assert ("", "side_effect", "nausea") in said(text)


def test_whose_experience_it_is_and_whether_the_drug_was_stopped(encoder):
    [hers] = counted("My mom is on Aricept and it gives her nightmares.")
    [mine] = counted("I had to stop Aricept because of the nightmares.")
    assert [(each.who, each.stopped) for each in (hers, mine)] == [("other", False), ("self", True)]


def test_a_verdict_is_overall(encoder):
    assert [(each.kind, each.overall) for each in counted("Paxil did nothing for me.")] == [("no_effect", True)]


def test_a_post_reads_the_same_alone_in_a_stream_and_from_the_cache(encoder, tmp_path):
    reader, passages = load_reader(), [post.passage for post in written_posts(0)[:40]]
    alone = [reader.read([passage])[0] for passage in passages]
    assert list(reader.read_each(passages, starter_dictionaries())) == alone
    assert reader.read(passages, cache=tmp_path) == reader.read(passages, cache=tmp_path) == alone


def test_gold_spans_bind_it():
    gold = Labelled([Span(16, 20, "SYM")], ["SD", "SYM"])
    assert not said("Paxil gave me a rash.", gold=gold)


def test_it_says_when_it_lacks_the_encoder(no_encoder):
    assert "without the encoder" in load_reader().notices[0]


def test_it_does_without_an_encoder_that_it_has_not_learnt_with(encoder):
    reader = load_reader()
    assert not reader.notices
    assert "is another" in replace(reader, probe=-reader.probe).notices[0]


EFFECTS = ["rash", "nausea", "headache", "insomnia", "fatigue", "dizziness", "cough", "anxiety", "tremor", "itching"]
DRUGS = ["Paxil", "Zoloft", "Lyrica", "Ambien", "Lipitor", "Keppra"]


def jargon(kind):
    """Posts in a forum's own turn of phrase, which the starter cannot know."""
    return [parse_post(f"{{{drug}}} zonked the [{effect}|{kind}].") for drug in DRUGS for effect in EFFECTS]


def kinds_of_jargon(reader):
    return {each.kind for each in counted("Celexa zonked the sweating.", reader)}


@pytest.mark.parametrize(("mark", "kind"), [("im", "improved"), ("no", "no_effect")])
def test_it_learns_from_gold_statements(mark, kind):
    reader = train_reader([ReaderExample(each.passage, each.statements) for each in jargon(mark) * 3])
    assert kinds_of_jargon(reader) == {kind}


def test_confirming_one_statement_of_a_post_makes_its_others_no_likelier():
    def doubtful(reader):
        [read] = reader.read([Passage(template.format("Celexa", "cramps"))])
        return min(each.confidence for each in read if each.kind == "side_effect" and each.start > 25)

    template, starter = "{} gave me {}. I still get heartburn now and then.", load_reader()
    effects = ["a rash", "nausea", "headaches", "insomnia", "fatigue", "dizziness", "a cough", "itching"]
    posts = [Passage(template.format(drug, effect)) for drug in ("Paxil", "Lyrica", "Keppra") * 2 for effect in effects]
    firsts = (own[0] for own in starter.read(posts))
    checked = [ReaderExample(post, checks=[Check(first, first)]) for post, first in zip(posts, firsts, strict=True)]
    assert doubtful(train_reader(checked)) < doubtful(starter) + 0.02


def test_it_learns_from_checks():
    checks = [ReaderExample(each.passage, checks=[Check(None, each.statements[0])]) for each in jargon("no") * 3]
    read = said("Celexa zonked the sweating.", train_reader(checks))
    assert {kind for _, kind, words in read if words == "sweating"} == {"no_effect"}


def test_a_rejection_lowers_the_confidence():
    posts = [parse_post(f"{{{drug}}} gave me [{effect}|se].") for drug in DRUGS for effect in EFFECTS]
    reader = train_reader([ReaderExample(each.passage, checks=[Check(each.statements[0], None)]) for each in posts])
    before, after = (own.read([Passage("Celexa gave me hives.")])[0] for own in (load_reader(), reader))
    assert max((each.confidence for each in after), default=0) < max(each.confidence for each in before) - 0.05


def test_one_odd_label_changes_little():
    reader = train_reader([ReaderExample(Passage("Paxil gave me a rash."), [])], [Passage("Zoloft made me sleepy.")])
    assert said("Celexa gave me hives.", reader) == {("citalopram", "side_effect", "hives")}


def test_a_stored_reader_reads_the_same_and_holds_no_words():
    reader = train_reader([ReaderExample(each.passage, each.statements) for each in jargon("im")])
    passages = [Passage("Celexa zonked the sweating, but gave me hives.")]
    assert load_reader(reader.files()).read(passages) == reader.read(passages)
    assert not any(b"zonked" in content for content in reader.files().values())


@pytest.mark.parametrize(
    ("changed", "message"),
    [({"weights.safetensors": b"?"}, "damaged"), ({"reader.json": json.dumps({"version": 99})}, "later version")],
)
def test_a_reader_that_cannot_be_loaded_is_refused(changed, message):
    with pytest.raises(UserError, match=message):
        load_reader(load_reader().files() | changed)


def test_the_shipped_weights_are_small():
    assert STARTER_WEIGHTS.stat().st_size + NEURAL_WEIGHTS.stat().st_size < 5_000_000


def test_the_model_written_posts_are_well_marked():
    for post in written_posts():
        assert not re.search(r"[{}\[\]|¦]", post.passage.text.replace("[deleted]", "")), post.passage.text
        checked_statements(post.passage.text, post.statements)


WORDS = [
    "Paxil",
    "gave me",
    "no",
    "nausea",
    "helped",
    "this drug",
    "and",
    "5",
    ".",
    "?",
    "\n>",
    "😩",
    "'",
    "\ud83d",
    "(",
    "",
]


@settings(max_examples=60, deadline=None)
@given(st.lists(st.lists(st.sampled_from(WORDS)).map(" ".join), max_size=3), st.sampled_from(["", "Zoloft"]))
def test_any_text_gives_valid_statements(texts, column):
    for text, read in zip(texts, load_reader().read([Passage(text, column) for text in texts]), strict=True):
        assert {each.claim for each in checked_statements(text, read)} == {each.claim for each in read}
        assert all(isinstance(each, Statement) and 0 < each.confidence < 1 for each in read)
