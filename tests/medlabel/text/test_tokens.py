import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.text.spans import Span, trimmed
from medlabel.text.tokens import bio_tags, sentences, spans_from_tags, tokenise


def cut(text, spans=()):
    return [text[start:end] for start, end in tokenise(text, spans)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("nausea/vomiting,dizzy...tired", ["nausea", "/", "vomiting", ",", "dizzy", "...", "tired"]),
        ("pain.it", ["pain", ".", "it"]),
        ("20MG 2.5mcg 1,000 1,2", ["20", "MG", "2.5", "mcg", "1,000", "1", ",", "2"]),
        ("didn't id Zoloft’s", ["didn't", "id", "Zoloft", "’s"]),
        ("👩🏽‍⚕️😩 cafe\u0301 \ud83d", ["👩🏽‍⚕️", "😩", "cafe\u0301", "\ud83d"]),
    ],
)
def test_each_word_and_number_is_a_token(text, expected):
    assert cut(text) == expected


def test_a_span_cuts_the_word_that_it_starts_in():
    assert cut("headache", [Span(4, 8, "SD")]) == ["head", "ache"]


@pytest.mark.parametrize(
    ("text", "spans", "expected"),
    [
        ("Dr. Who said so. Fine!\nNext", [], ["Dr. Who said so.", "Fine!", "Next"]),
        ('It "works." At 9 p.m. I take .5 mg', [], ['It "works."', "At 9 p.m. I take .5 mg"]),
        ("muscle\n  pain", [Span(0, 13, "SD")], ["muscle\n  pain"]),
        (" \n", [], []),
    ],
)
def test_sentences(text, spans, expected):
    tokens = tokenise(text, spans)
    assert [text[tokens[s[0]][0] : tokens[s[-1]][1]] for s in sentences(text, tokens, spans)] == expected


@given(st.text(min_size=1), st.data())
def test_spans_survive_tags(text, data):
    edges = sorted(data.draw(st.sets(st.integers(0, len(text)))))
    pairs = [(a, b) for a, b in zip(edges, edges[1:], strict=False) if not text[a:b].isspace()]  # noqa: RUF007
    spans = [trimmed(text, Span(a, b, "SD")) for a, b in pairs]
    tokens = tokenise(text, spans)
    assert spans_from_tags(tokens, bio_tags(tokens, spans), "drawn") == spans
    assert "".join(cut(text, spans)) == "".join(text.split())
