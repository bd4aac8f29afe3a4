import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.learning.language_model.prompt import Prompt
from medlabel.learning.language_model.reply import read_reply
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.text.classes import SpanClass
from medlabel.text.gold import Labelled
from medlabel.text.spans import MODEL, Span, checked
from medlabel.text.statements import Statement, checked_statements
from tests.stand_in_model import item

TEXT = "I had a headache for years. Zoloft gave me an ache, and I can’t  sleep. The ache is mild."


def read(*statements, spans=(), text=TEXT, column=""):
    return read_reply(json.dumps({"statements": statements, "spans": spans}), Passage(text, column), ["SD", "MOOD"])


def test_a_statement_gets_its_offsets_and_generic_and_counts_as_a_models():
    [said] = read(item("zoloft", "ache", stopped=True)).statements
    assert (said.start, said.end, said.drug, said.drug_start, said.drug_end) == (46, 50, "sertraline", 28, 34)
    assert (said.stopped, said.origin, said.counted) == (True, MODEL, True)


def test_the_quote_says_which_mention_is_meant():
    assert read(item("Zoloft", "ache", quote="the ache is mild")).statements[0].start == TEXT.rindex("ache")


@pytest.mark.parametrize("joint", [". ", " and "])
def test_a_quote_that_is_there_twice_goes_by_its_drug(joint):
    text = f"Zoloft gave me a rash{joint}Paxil gave me a rash."
    said = read(item("Paxil", "rash"), item("Zoloft", "rash"), text=text).statements
    assert [(each.drug, each.start) for each in said] == [("sertraline", 17), ("paroxetine", text.rindex("rash"))]


def test_a_quote_that_is_in_a_quoted_line_too_is_the_writers():
    [said] = read(item("Zoloft", "rash"), text="> Zoloft gave me a rash\nZoloft gave me a rash too").statements
    assert (said.drug_start, said.start) == (24, 41)


def test_words_that_are_marked_twice_mark_both_places():
    reading = read(spans=[{"words": "ache", "label": "sd"}] * 3)
    assert ([span.mark for span in reading.spans], reading.dropped) == ([(46, 50, "SD"), (76, 80, "SD")], 1)


@pytest.mark.parametrize(
    "loose",
    [
        {"quote": None, "who": None, "overall": None, "stopped": None},
        {"kind": "Side Effect", "who": "Self"},
        {"kind": None, "Kind": "side-effect", "reason": "It says so."},
    ],
)
def test_nulls_letter_case_and_extra_keys_do_no_harm(loose):
    assert read(item("Zoloft", "ache") | loose, spans=None) == read(item("Zoloft", "ache"))


@pytest.mark.parametrize("written", ["it", "This medication", "unknown", "N/A", None])
@pytest.mark.parametrize(("column", "drug"), [("Paxil", "paroxetine"), ("Paxil, Zoloft", ""), ("", "")])
def test_words_that_name_no_drug_stand_for_the_columns(written, column, drug):
    [said] = read(item(written, "rash"), text="This medication? It gave me a rash.", column=column).statements
    assert (said.drug, said.drug_start) == (drug, None)


@pytest.mark.parametrize(("written", "drug"), [("allo", "allopurinol"), ("prednisone taper", "prednisone")])
def test_a_drug_is_named_as_the_local_reader_names_it(written, drug):
    [said] = read(item(written, "rash"), text=f"I take allopurinol. The {written} gave me a rash.").statements
    assert said.drug == drug


def test_odd_characters_in_one_item_leave_the_others():
    items = [item("Zoloft", "a\nrash", quote="rash </think>"), item("Zoloft", "\ud83d")]
    content = json.dumps({"statements": items}).replace("\\n", "\n")
    reading = read_reply(content, Passage("Zoloft gave me a\nrash </think>"), [])
    assert (len(reading.statements), reading.dropped) == (1, 1)


def test_case_spacing_and_apostrophes_need_not_match():
    [said] = read(item("Zoloft", "Can't sleep")).statements
    assert TEXT[said.start : said.end] == "can’t  sleep"


@pytest.mark.parametrize(
    "wrong",
    [
        item("Zoloft", "nausea"),
        item("Zoloft", "ache", quote="an awful ache"),
        item("Prozac", "ache"),
        item("Zoloft", "ache", "cured"),
        item("Zoloft", "ache", who="cat"),
        item("Zoloft", ""),
        {"drug": "Zoloft"},
        "ache",
    ],
)
def test_an_item_that_is_not_in_the_post_or_the_schema_is_dropped_and_counted(wrong):
    reading = read(wrong, item("Zoloft", "sleep"))
    assert (len(reading.statements), reading.dropped) == (1, 1)


@pytest.mark.parametrize(
    ("written", "column", "drug", "start"),
    [("sertraline", "", "sertraline", 28), ("Paxil", "PAXIL 20mg", "paroxetine", None), ("", "", "", None)],
)
def test_the_drug_may_be_a_brands_generic_or_the_columns_or_unknown(written, column, drug, start):
    [said] = read(item(written, "ache"), column=column).statements
    assert (said.drug, said.drug_start) == (drug, start)


def test_a_quoted_line_is_not_the_writers():
    assert read(item("Zoloft", "rash"), text="> Zoloft gave me a rash\nPoor you").dropped == 1


def test_spans_are_of_the_classes_asked_for_and_do_not_overlap():
    marks = [("mild", "MOOD"), ("is mild", "SD"), ("years", "TMCO")]
    reading = read(spans=[{"words": words, "quote": words, "label": label} for words, label in marks])
    assert ([span.mark for span in reading.spans], reading.dropped) == ([(84, 88, "MOOD")], 2)


@pytest.mark.parametrize(
    "wrapped",
    [
        "```json\n{}\n```",
        "```\n{}",
        "Here it is:\n```JSON\n{}\n```\nAnything else?",
        "<think>A {{ brace</think>\n{}",
        "[THINK]A ```draft```[/THINK]```json{}```",
    ],
)
def test_a_fence_or_reasoning_around_the_json_is_passed_over(wrapped):
    content = wrapped.format(json.dumps({"statements": [item("Zoloft", "ache")]}))
    assert len(read_reply(content, Passage(TEXT), []).statements) == 1


@pytest.mark.parametrize(
    "content",
    [
        "",
        "Sure! Here it is.",
        "[]",
        '{"error": "No."}',
        '{"statements": 3}',
        '{"statements": [',
        "[" * 9999,
        '<think>Perhaps ```{"statements": []}```, or else',
    ],
)
def test_any_other_reply_is_not_used(content):
    assert read_reply(content, Passage(TEXT), []) is None


def test_the_answer_to_an_example_reads_back_as_its_gold():
    gold, spans = Statement(76, 80, "sertraline", "side_effect", 28, 34, "other"), [Span(84, 88, "MOOD")]
    example = ReaderExample(Passage(TEXT, gold=Labelled(spans, ["MOOD"])), [gold])
    _, _, answer, _ = Prompt([SpanClass("MOOD", "Mood")], examples=[example]).messages(Passage("Another post."))
    reading = read_reply(answer["content"], Passage(TEXT), ["MOOD"])
    assert [(each.claim, each.who) for each in reading.statements] == [(gold.claim, "other")]
    assert [span.mark for span in reading.spans] == [spans[0].mark]


PIECES = st.lists(st.sampled_from(["Zoloft", "ache", " ", "(", ".*", "\\", "İ", "😩", "\n"]), max_size=6).map("".join)


@given(PIECES, PIECES, PIECES, PIECES)
def test_whatever_is_kept_fits_the_post(text, drug, effect, quote):
    reading = read(item(drug, effect, quote=quote), spans=[{"words": effect, "label": "SD"}], text=text)
    assert checked_statements(text, reading.statements) == reading.statements
    assert checked(text, reading.spans, ["SD"]) == reading.spans
