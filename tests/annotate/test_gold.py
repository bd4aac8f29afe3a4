import pytest

from annotate.blind import is_hidden, set_aside
from annotate.bulk import insert_rows
from annotate.labelling.save import save_annotation
from annotate.models import Post, Role, Suggestion
from medlabel.errors import Conflict
from medlabel.text.spans import Span

RASH, FEVER = (0, 4, "SD"), (9, 14, "SD")


def test_one_annotator_is_enough_and_two_who_differ_are_a_dispute(add_post, add_labels):
    post = add_post("rash and fever", [RASH])
    assert (post.state, post.gold_spans) == ("gold", [Span(*RASH)])
    add_labels(post, "model-b", [FEVER])
    assert (post.state, post.gold) == ("disputed", None)
    add_labels(post, "model-b", [RASH, FEVER], adjudicated=True)
    assert (post.state, len(post.gold), post.finished) == ("gold", 2, 2)


def test_a_class_that_one_side_does_not_cover_is_no_dispute(add_post, add_labels):
    post = add_post("rash and Zoloft", [RASH], covers=["SD"])
    add_labels(post, "model-b", [RASH, (9, 15, "D")], covers=["D", "SD"])
    assert (post.state, len(post.gold), post.gold_covers) == ("gold", 2, ["D", "SD"])


def test_a_stale_save_keeps_its_work(add_post, manager):
    post = add_post("rash and fever")
    save_annotation(manager, post, 0, "done", [Span(*RASH)])
    with pytest.raises(Conflict):
        save_annotation(manager, post, 0, "done", [Span(*FEVER)])
    assert [(v.kind, v.spans[0].start) for v in post.versions.order_by("pk")] == [("labelled", 0), ("conflict", 9)]


def test_double_labelling_starts_with_a_second_member_and_is_blind(project, add_post, add_labels, join):
    project.double_percent = 100
    post, first = add_post("rash and fever"), join("first")
    set_aside(project)
    assert not Post.objects.get().double
    curator = join("curator", Role.CURATOR)
    set_aside(project)
    add_labels(post, "first", [RASH])
    assert (post.state, is_hidden(first, post), is_hidden(curator, post)) == ("half", False, True)
    add_labels(post, "other", [FEVER])
    assert (is_hidden(curator, post), is_hidden(join("third"), post)) == (False, True)


def test_rows_are_inserted_and_then_updated(project, add_post):
    post = add_post("rash")
    for label in ("SD", "SYM"):
        rows = [(post.pk, project.pk, [Span(0, 4, label)])]
        insert_rows(Suggestion, ["post", "project", "spans"], rows, unique=["post"], update=["spans"])
    assert list(Suggestion.objects.values_list("spans", "covers")) == [([Span(0, 4, "SYM")], [])]
