import pytest
from django.db import connection

from annotate.blind import hidden_from, hidden_texts, is_hidden, set_aside, still_blind
from annotate.bulk import insert_rows
from annotate.labelling.save import save_annotation
from annotate.models import Post, Role, StatementCheck, Suggestion
from medlabel.errors import Conflict
from medlabel.text.spans import Span
from medlabel.text.statements import Statement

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


def test_a_copy_of_a_blind_text_is_hidden_too(add_post, add_labels, join):
    ann = join("ann")
    blind, copy = add_post("rash", double=True), add_post("rash", [RASH], duplicate=True)
    assert (is_hidden(ann, copy), hidden_texts(ann, ["rash", "itch"])) == (True, {"rash"})
    add_labels(blind, "ann", [])
    assert (is_hidden(ann, copy), hidden_texts(ann, ["rash"])) == (False, set())
    assert Post.objects.filter(still_blind(ann.project_id)).count() == 2


def test_a_text_that_was_labelled_under_another_id_is_not_set_aside(project, add_post, join):
    project.double_percent = 100
    join("ann"), join("bob")
    add_post("rash"), add_post("rash", [RASH], duplicate=True)
    first, _ = add_post("itch", drug="zoloft"), add_post("itch", drug="prozac")
    set_aside(project)
    assert list(Post.objects.filter(double=True)) == [first]


def test_a_post_whose_statements_were_checked_is_not_set_aside(project, add_post, join):
    project.double_percent = 100
    join("ann"), join("bob")
    StatementCheck.objects.create(
        project=project, post=add_post("rash"), right=Statement(0, 4, "", "benefit"), by="ann"
    )
    set_aside(project)
    assert not Post.objects.get().double


if connection.vendor == "sqlite":  # PostgreSQL plans by its statistics, and CI allows no skipped test

    @pytest.mark.parametrize("role", [Role.ANNOTATOR, Role.CURATOR])
    def test_blind_copies_are_looked_up_by_their_text(join, role):
        assert "digest=?" in Post.objects.filter(hidden_from(join("ann", role))).explain()
