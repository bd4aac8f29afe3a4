from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotate.labelling.differences import span_differences
from medlabel.text.classes import LABELS
from medlabel.text.gold import Labelled, agreed
from medlabel.text.spans import Span

AGREED, ANNS, BOBS = (0, 3, "D"), (4, 12, "SD"), (8, 12, "SYM")


@pytest.fixture
def disputed(add_post, add_labels):
    return add_labels(add_post("aaa bbb cccc", [AGREED, ANNS], annotator="ann", double=True), "bob", [AGREED, BOBS])


def triples(spans):
    return [(span["start"], span["end"], span["label"]) for span in spans]


def test_agreed_spans_are_merged_and_differences_aligned(curator, disputed):
    sheet = curator.post("disputes/next/").json()
    [difference] = sheet["differences"]
    assert (sheet["id"], sheet["annotators"], triples(sheet["spans"])) == (disputed.pk, ["ann", "bob"], [AGREED])
    assert [triples(reading) for reading in difference["readings"]] == [[ANNS], [BOBS]]
    assert curator.post("disputes/next/", {"besides": [disputed.pk]}).status_code == 204


def test_a_draft_settles_nothing_and_a_finished_adjudication_is_gold(curator, disputed):
    curator.save(disputed.pk, [BOBS], "draft", what="adjudication")
    assert triples(curator.post("disputes/next/").json()["spans"]) == [BOBS]
    curator.save(disputed.pk, [BOBS], version=1, what="adjudication")
    disputed.refresh_from_db()
    assert (disputed.state, disputed.gold_spans) == ("gold", [Span(*BOBS)])


def test_a_curator_takes_one_version(curator, disputed):
    assert curator.post(f"posts/{disputed.pk}/adjudication/take/", {"annotator": "zed"}).status_code == 400
    assert curator.post(f"posts/{disputed.pk}/adjudication/take/", {"annotator": "bob"}).status_code == 200
    disputed.refresh_from_db()
    assert disputed.gold_spans == [Span(*AGREED), Span(*BOBS)]


def test_annotators_do_not_adjudicate(ann, disputed):
    assert ann.save(disputed.pk, what="adjudication").status_code == ann.post("disputes/next/").status_code == 403


def test_a_curator_is_blind_until_two_have_finished(curator, add_post):
    post = add_post("aaa", [AGREED], annotator="ann", double=True)
    answers = [
        curator.get(f"posts/{post.pk}/adjudication/"),
        curator.save(post.pk, what="adjudication"),
        curator.post(f"posts/{post.pk}/adjudication/take/", {"annotator": "ann"}),
        curator.client.get(f"/projects/trial/label/disputes/{post.pk}/"),
    ]
    assert [answer.status_code for answer in answers] == [403] * 4


def test_uncovered_classes_are_suggested_but_never_inside_a_difference(curator, add_post, add_labels):
    post = add_post("Zoloft or Prozac", [(0, 6, "SD")], annotator="ann", covers=["SD"])
    sheet = curator.open(add_labels(post, "bob", [], ["SD"]), "adjudication")
    assert [(span["start"], span["label"], span["origin"]) for span in sheet["spans"]] == [(10, "D", "model")]


@st.composite
def versions(draw):
    edges = sorted(draw(st.sets(st.integers(0, 8), max_size=6)))
    labels = [draw(st.sampled_from(["SD", "SYM", None])) for _ in edges[1:]]
    return Labelled([Span(*ends, label) for ends, label in zip(pairwise(edges), labels, strict=True) if label], LABELS)


@given(st.lists(versions(), min_size=1, max_size=4))
def test_the_agreed_spans_and_one_annotators_readings_are_their_version(every):
    merged, differences = span_differences(every)
    for index, version in enumerate(every):
        assert sorted([*merged, *(span for place in differences for span in place.readings[index])]) == version.spans
    assert (agreed(every) is None) == bool(differences)


@pytest.fixture
def half_settled(ann, bob, curator, add_post):
    """Return a post with two differences, and a draft in which the curator has left the first unmarked."""
    post = add_post("aaa bbb cccc", double=True)
    ann.save(post.pk, [AGREED, ANNS])
    bob.save(post.pk, [BOBS])
    shown = curator.open(post, "adjudication")
    settled = [shown["differences"][0]["id"]]
    curator.save(post.pk, [], "draft", what="adjudication", basis=shown["basis"], settled=settled)
    return post


def test_a_difference_that_was_left_unmarked_stays_settled(curator, half_settled):
    shown = curator.open(half_settled, "adjudication")
    assert shown["settled"] == [shown["differences"][0]["id"]]


def test_a_draft_follows_annotators_who_have_changed_their_labels(ann, bob, curator, half_settled):
    before, alike = curator.open(half_settled, "adjudication"), (4, 7, "SD")
    ann.save(half_settled.pk, [AGREED, alike], version=1)
    bob.save(half_settled.pk, [alike], version=1)
    for named in ({"basis": before["basis"]}, {}):
        refusal = curator.save(half_settled.pk, [], version=before["version"], what="adjudication", **named)
        assert (refusal.status_code, refusal.json()["by"]) == (409, "ann, bob")
        assert "by bob adds “bbb” (SD) and removes “cccc” (SYM)" in refusal.json()["detail"]
    shown = curator.open(half_settled, "adjudication")
    assert (triples(shown["spans"]), shown["settled"]) == ([alike], before["settled"])


def test_correcting_the_gold_leaves_a_post_to_its_second_annotator(curator, bob, add_post):
    post = add_post("aaa", double=True)
    curator.save(post.pk, [])
    assert "second annotator" in curator.open(post, "adjudication")["notice"]
    curator.save(post.pk, [AGREED], what="adjudication")
    shown = bob.next()
    assert (shown["id"], shown["spans"]) == (post.pk, [])


def test_a_correction_of_gold_that_was_left_waits_among_the_disputes(curator, add_post):
    post = add_post("aaa", [AGREED])
    curator.save(post.pk, [], "draft", what="adjudication")
    shown = curator.post("disputes/next/").json()
    assert (shown["id"], shown["changed"]) == (post.pk, True)
