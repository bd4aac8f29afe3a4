import io
import json
import zipfile
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medlabel.formats.account import Problem
from medlabel.formats.labels import flattened
from medlabel.formats.records import Record, SignedCheck
from medlabel.formats.writers import WRITERS
from medlabel.text.classes import CLASSES, SpanClass
from medlabel.text.spans import IMPORTED, MODEL, Span
from medlabel.text.statements import KINDS, WHO, Check, Statement, checked_statements

PIECES = ["rash", "Zoloft's", "20MG", "😩", "👩\u200d⚕️", "é", " ", "  ", "\r\n", "\n", "\t", "\u2028", "\xa0"]
PIECES += ['"', "'", ",", ";", ".", "=1", "-", "#", "\\n", "<b>"]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join).filter(str.strip)


@st.composite
def posts(draw):
    """Posts with spans that may touch, start inside a word or cross a line break."""
    records = []
    for number, text in enumerate(draw(st.lists(texts, min_size=1, max_size=3))):
        by_model = draw(st.booleans())
        spans = []
        for start, end in pairwise(sorted(draw(st.sets(st.integers(0, len(text)), max_size=5)))):
            if text[start:end] == text[start:end].strip():
                label, code = draw(st.sampled_from([("SD", "C:1 a"), ("SD", ""), ("D", "")]))
                spans.append(Span(start, end, label, MODEL if by_model else IMPORTED, code))
        names = {"C:1 a": "dry mouth"} if any(span.code for span in spans) else {}
        key = draw(st.sampled_from(["007", "a/b ", "=x", "é"])) + str(number)
        credit = {"by_model": True} if by_model else {"annotator": "model-a", "covers": ("D", "SD")}
        records.append(Record(key, text, spans, names=names, drug="zoloft", date="2024-01-31", **credit))
    return records


def written(kind, records):
    return {f"out{WRITERS[kind].suffix}": b"".join(WRITERS[kind].write(records))}


def by_post(records):
    """CSV gives a record for each span, so gather them."""
    found = {}
    for r in records:
        spans = found.setdefault((r.id, r.text, r.annotator, r.by_model, r.covers, r.drug, r.date), [])
        spans += [(span, r.names.get(span.code)) for span in r.spans]
    return found


@pytest.mark.parametrize("kind", ["csv", "jsonl", "brat", "doccano", "label-studio"])
@settings(max_examples=40)
@given(records=posts())
def test_a_round_trip_changes_nothing(read, kind, records):
    back = read(written(kind, records), Record | Problem)
    assert by_post(back) == by_post(records)


@given(records=posts())
def test_conll_keeps_every_span_and_every_character_but_white_space(read, records):
    def content(records):
        marked = [("".join(r.text[s.start : s.end].split()), s.label) for r in records for s in r.spans]
        return marked, "".join("".join(r.text for r in records).split())

    assert content(read(written("conll", records), Record | Problem)) == content(records)


@settings(max_examples=20)
@given(records=posts())
def test_spacy_reads_the_docbin_with_the_same_texts_and_spans(records):
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    docs = DocBin(store_user_data=True).from_bytes(*written("spacy", records).values()).get_docs(Vocab())
    found = [
        (d.user_data["id"], d.text, [(e.start_char, e.end_char, e.label_, e.kb_id_) for e in d.ents]) for d in docs
    ]
    assert found == [(r.id, r.text, [(*span.mark, span.code) for span in r.spans]) for r in records]


@pytest.mark.parametrize("count", [0, 15, 16, 1200])
def test_a_docbin_of_any_number_of_batches_is_one_file(count):
    from spacy.tokens import DocBin
    from spacy.vocab import Vocab

    records = [Record("", f"rash {n}", []) for n in range(count)]
    docs = DocBin().from_bytes(*written("spacy", records).values()).get_docs(Vocab())
    assert [doc.text for doc in docs] == [record.text for record in records]


@pytest.mark.parametrize("kind", ["jsonl", "brat", "doccano", "label-studio"])
def test_an_unlabelled_post_comes_back_unlabelled(read, kind):
    (record,) = read(written(kind, [Record("1", "rash")]), Record)
    assert (record.id, record.spans) == ("1", None)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "brat", "doccano", "label-studio", "spacy"])
def test_a_guessed_concept_does_not_come_back_as_a_persons(read, kind):
    spans = [Span(0, 4, "SD", code="A"), Span(5, 9, "SD", code="B")]
    back = read(written(kind, [Record("1", "rash itch", spans, "model-a", guessed=(1,))]), Record)
    assert [span.code for record in back for span in record.spans] == ["A", ""]


@pytest.mark.parametrize("kind", ["doccano", "label-studio"])
def test_spans_edited_in_another_tool_are_no_longer_their_first_annotators(read, kind):
    ((name, data),) = written(
        kind, [Record("1", "rash", [Span(0, 4, "SYM", code="A")], "model-a", guessed=(0,))]
    ).items()
    (record,) = read({name: data.replace(b"SYM", b"SD")}, Record)
    assert (record.annotator, record.spans) == ("", [Span(0, 4, "SD", IMPORTED)])


def test_every_line_for_doccano_has_the_same_keys():
    (data,) = written("doccano", [Record("1", "a"), Record("2", "b", [], "model-a", drug="zoloft")]).values()
    assert {tuple(json.loads(line)) for line in data.splitlines()} == {("id", "text", "label", "medlabel")}


def test_conll_keeps_neighbours_apart_and_a_span_across_lines_whole():
    spans = [Span(0, 6, "SD"), Span(7, 15, "SD"), Span(17, 30, "SD")]
    (data,) = written("conll", [Record("1", "nausea vomiting. muscle\n  pain", spans)]).values()
    assert data == b"nausea\tB-SD\nvomiting\tB-SD\n.\tO\n\nmuscle\tB-SD\npain\tI-SD\n\n"


def test_a_models_conll_comes_back_as_a_models(read):
    records = [Record("1", "rash. Fine", [Span(0, 4, "SD", MODEL)], by_model=True)]
    back = read(written("conll", records), Record)
    assert [(r.text, r.by_model, r.spans) for r in back] == [("rash .", True, records[0].spans), ("Fine", True, [])]


def test_doccano_is_given_utf16_offsets():
    (data,) = written("doccano", [Record("1", "😩😩 bad nausea", [Span(7, 13, "SD")])]).values()
    assert b'"label":[[9,15,"SD"]]' in data


@pytest.mark.parametrize(
    ("given_spans", "kept", "changed"),
    [
        ([(0, 4, "BPOC"), (0, 9, "SD")], [(0, 9, "SD")], 1),
        ([(0, 9, "SD"), (5, 13, "TMCO")], [(0, 9, "SD"), (10, 13, "TMCO")], 1),
        ([(4, 9, "SD"), (0, 4, "SD")], [(0, 4, "SD"), (4, 9, "SD")], 0),
    ],
)
def test_of_overlapping_spans_the_longer_wins(given_spans, kept, changed):
    assert flattened("knee pain now", [Span(*s) for s in given_spans]) == ([Span(*s) for s in kept], changed)


@st.composite
def stated_posts(draw):
    """Posts whose statements overlap, share words, and name their drug in the text, elsewhere or not at all."""
    records = []
    for number, text in enumerate(draw(st.lists(texts, min_size=1, max_size=2))):
        by_model, statements = draw(st.booleans()), []
        places = [(a, b) for b in range(len(text) + 1) for a in range(b) if text[a:b] == text[a:b].strip()]
        for _ in range(draw(st.integers(0, 3))):
            statements.append(
                Statement(
                    *draw(st.sampled_from(places)),
                    draw(st.sampled_from(["", "sertraline", "=vitamin B12", "a: b"])),
                    draw(st.sampled_from(list(KINDS))),
                    *draw(st.sampled_from([(None, None), *places])),
                    draw(st.sampled_from(WHO)),
                    draw(st.booleans()),
                    draw(st.booleans()),
                    *draw(st.sampled_from([("", ""), ("C:1 a", "dry mouth")])),
                    *((MODEL, draw(st.sampled_from([0.4, 0.875]))) if by_model else (IMPORTED, 1.0)),
                )
            )
        record = Record(f"p{number}", text, statements=checked_statements(text, statements), drug="zoloft")
        records.append(replace(record, by_model=by_model, annotator="" if by_model else "model-a"))
    return records


@pytest.mark.parametrize("kind", ["jsonl", "statements", "brat"])
@settings(max_examples=60, derandomize=True, deadline=None)
@given(records=stated_posts())
def test_statements_go_out_and_come_back_whole(load, kind, records):
    def content(records):
        return [(r.id, r.text, r.spans, r.statements, r.annotator, r.by_model, r.drug) for r in records]

    assert content(load(written(kind, records), mask=False).posts) == content(records)


@pytest.mark.parametrize("kind", ["jsonl", "brat"])
def test_spans_alone_do_not_come_back_as_covering_statements(load, kind):
    stated = Record("1", "Zoloft rash", [Span(0, 6, "D")], "a", covers=("D",))
    stated.statements = [Statement(7, 11, "sertraline", "side_effect", 0, 6)]
    posts = load(written(kind, [stated, Record("2", "fine", [], "a", covers=("D",))])).posts
    assert [(len(post.spans), post.statements and len(post.statements)) for post in posts] == [(1, 1), (0, None)]


def test_a_statement_moved_to_another_drug_in_brat_takes_that_drug(load):
    record = Record("1", "Zoloft Prozac rash", [Span(0, 6, "D"), Span(7, 13, "D")], "a")
    record.statements = [Statement(14, 18, "sertraline", "side_effect", 0, 6)]
    with zipfile.ZipFile(io.BytesIO(*written("brat", [record]).values())) as archive:
        files = {f"out/{name}": archive.read(name).replace(b"Arg1:T1", b"Arg1:T2") for name in archive.namelist()}
    (post,) = load(files).posts
    assert (post.annotator, [each.drug for each in post.statements]) == ("imported", ["fluoxetine"])


def test_checks_come_back_through_jsonl_and_never_as_gold(load):
    seen = Statement(0, 4, "sertraline", "side_effect", origin=MODEL, confidence=0.5)
    checks = [SignedCheck(Check(seen, None), "curator", "2024-01-31T10:00:00+00:00")]
    records = [Record("1", "rash", checks=checks)]
    back = load(written("jsonl", records))
    assert (back.checks, back.posts[0].statements) == ([(1, checks[0])], None)
    table = load(written("checks", records))
    assert (table.posts[0].statements, table.noticed("“decision” was not read as labels")) == (None, 1)


@pytest.mark.parametrize("kind", ["csv", "jsonl", "conll", "brat", "doccano", "label-studio", "spacy"])
def test_an_own_class_goes_out_and_comes_back(load, kind):
    files = written(kind, [Record("1", "brain zaps", [Span(0, 10, "WD_2")], "a")])
    assert load(files, [*CLASSES, SpanClass("WD_2", "Withdrawal")]).marks == [[("brain zaps", "WD_2")]]


def test_parents_and_retweets_survive_a_round_trip(load):
    (post,) = load(written("jsonl", [Record("2", "Same here", parent="1", secondhand="retweet")])).posts
    assert (post.parent, post.secondhand) == ("1", "retweet")
