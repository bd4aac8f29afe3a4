import subprocess
import sys
import tomllib
from itertools import pairwise
from pathlib import Path

import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from spacy.tokens import Doc

import medlabel
from medlabel.learning.spacy_component import set_entities
from medlabel.text.spans import Span

ROOT = Path(__file__).parents[3]
TEXT = "Took 20MG of Sinemet.it gave me nausea/dry  mouth. Didn't sleep."


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    nlp.add_pipe("sentencizer")
    nlp.add_pipe("medlabel")
    return nlp


def entities(doc):
    return [(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]


def test_entities_are_the_models_spans_and_sentences_stay(nlp):
    doc, [post] = nlp(TEXT), medlabel.load().tag([TEXT], statements=False)
    assert entities(doc) == [span.mark for span in post.spans]
    assert "Sinemet" in [entity.text for entity in doc.ents]
    assert [sentence.text for sentence in doc.sents] == [TEXT[:50], "Didn't sleep."]
    assert [entities(each) for each in nlp.pipe(["", TEXT])] == [[], entities(doc)]


@given(st.text("ab.\n 1", max_size=20), st.sets(st.integers(0, 20), max_size=6))
def test_any_spans_keep_their_edges(nlp, text, edges):
    cuts = sorted(edge for edge in edges if edge <= len(text))
    spans = [Span(a, b, "SD") for a, b in pairwise(cuts) if text[a:b] == text[a:b].strip()]
    doc = nlp.make_doc(text)
    set_entities(doc, spans)
    assert (doc.text, entities(doc)) == (text, [span.mark for span in spans])


def test_a_parse_and_other_entities_survive(nlp):
    words, heads, deps = ["Ann", "took", "Sinemet.it"], [1, 1, 1], ["nsubj", "ROOT", "dobj"]
    doc = Doc(nlp.vocab, words, heads=heads, deps=deps, ents=["B-PERSON", "O", "B-ORG"])
    set_entities(doc, [Span(9, 16, "D")])
    assert entities(doc) == [(0, 3, "PERSON"), (9, 16, "D")]
    assert [(token.text, token.dep_, token.head.text) for token in doc[2:]] == [
        ("Sinemet", "dobj", "took"),
        (".it", "dep", "Sinemet"),
    ]


def test_a_saved_pipeline_brings_its_model(tmp_path):
    medlabel.load().save(tmp_path / "m.medlabel")
    nlp = spacy.blank("en")
    nlp.add_pipe("medlabel", config={"model": str(tmp_path / "m.medlabel")})
    nlp.to_disk(tmp_path / "pipeline")
    (tmp_path / "m.medlabel").unlink()
    assert entities(spacy.load(tmp_path / "pipeline")("nausea")) == [(0, 6, "SD")]


def test_the_entry_point_registers_it(tmp_path):
    target = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]["spacy_factories"]
    (installed := tmp_path / "medlabel-0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: medlabel\nVersion: 0\n")
    (installed / "entry_points.txt").write_text(f"[spacy_factories]\nmedlabel = {target['medlabel']}\n")
    code = f"import sys; sys.path.append({str(ROOT)!r}); import spacy; n = spacy.blank('en'); n.add_pipe('medlabel')"
    command = [sys.executable, "-c", f"{code}; print(n('nausea').ents)"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout == "(nausea,)\n"
