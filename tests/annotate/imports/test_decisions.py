"""No import replaces what a person decided. Statements come in as spans do."""

import pytest
from django.core.management import call_command

from annotate.checks import checks_of
from annotate.labelling.save import save_annotation
from annotate.models import Annotation, Post, State, StatementCheck, Suggestion, Version
from medlabel.text.spans import Span
from medlabel.text.statements import Statement

POST = {"id": "1", "text": "rash and itch"}
STATED = {"start": 0, "end": 4, "drug": "sertraline", "kind": "side_effect"}
ITCH = [Span(9, 13, "SD")]


def claims(statements):
    return statements and [each.claim for each in statements]


@pytest.mark.parametrize("status", ["draft", "done"])
def test_labels_that_would_replace_someones_work_go_to_the_history(load, undo, manager, status):
    load(POST)
    save_annotation(manager, Post.objects.get(), 0, status, ITCH)
    before = list(Annotation.objects.values())
    for _ in range(2):
        report = load({**POST, "label": [[0, 4, "SD"]], "annotator": "manager"})
    assert (list(Annotation.objects.values()), report["annotations"]) == (before, 0)
    assert Version.objects.get(kind="conflict").spans == [Span(0, 4, "SD", "imported")]
    undo(1), undo(2)
    assert (list(Annotation.objects.values()), Version.objects.filter(kind="conflict").count()) == (before, 0)


@pytest.mark.parametrize(("disputed", "gold"), [(False, (9, 13)), (True, (0, 4))])
def test_an_imported_adjudication_settles_a_dispute_but_replaces_no_gold(load, manager, disputed, gold):
    load({**POST, **({"label": []} if disputed else {})})
    save_annotation(manager, Post.objects.get(), 0, "done", ITCH)
    load({**POST, "label": [[0, 4, "SD"]], "adjudicated": True})
    assert [span.edges for span in Post.objects.get().gold] == [gold]


def test_an_import_adds_the_statements_that_someones_annotation_does_not_cover(load, undo, manager):
    load(POST)
    save_annotation(manager, Post.objects.get(), 0, "done", ITCH)
    load({**POST, "label": [[9, 13, "SD"]], "statements": [STATED], "annotator": "manager"})
    post = Post.objects.get()
    assert (post.gold, claims(post.gold_statements)) == (ITCH, [(0, 4, "sertraline", "side_effect")])
    undo()
    assert Post.objects.values_list("gold", "gold_statements").get() == (ITCH, None)


@pytest.mark.parametrize("known", [False, True])
def test_statements_of_several_annotators_and_a_model(load, known):
    if known:
        load(POST)
    other = {**STATED, "kind": "worsened"}
    report = load(
        {**POST, "statements": [STATED], "annotator": "model-a"},
        {**POST, "statements": [other], "annotator": "model-b"},
        {**POST, "statements": [{**other, "confidence": 0.5}], "origin": "model"},
    )
    assert (report["statements"], Post.objects.get().state) == (2, State.DISPUTED)
    assert [each.confidence for each in Suggestion.objects.get().statements] == [0.5]
    load({**POST, "statements": [STATED], "annotator": "model-b"})
    post = Post.objects.get()
    assert (post.gold_covers, claims(post.gold_statements)) == ([], [(0, 4, "sertraline", "side_effect")])
    assert [version.statements[0].kind for version in Version.objects.filter(annotator="model-b").order_by("pk")] == [
        "worsened",
        "side_effect",
    ]


REJECTED = {**POST, "checks": [{"seen": STATED, "right": None, "by": "ann"}]}


def test_a_check_comes_in_once_and_goes_with_the_last_import_that_holds_it(project, load, undo):
    load(POST)
    assert [load(REJECTED)["checks"] for _ in range(2)] == [1, 0]
    assert "Imported checks" not in undo(1).goes
    [[check]] = checks_of(project.pk).values()
    assert (check.seen.claim, check.right) == ((0, 4, "sertraline", "side_effect"), None)
    assert (undo(2).goes, checks_of(project.pk)) == ({"Imported checks": 1}, {})


def test_an_imported_check_neither_replaces_one_made_here_nor_returns_once_undone(project, load):
    load(REJECTED)
    StatementCheck.objects.update(undone_by="manager")
    assert load(REJECTED)["checks"] == 0
    confirmed = Statement(**STATED)
    StatementCheck.objects.create(project=project, post=Post.objects.get(), seen=confirmed, right=confirmed, by="bo")
    report = load({**POST, "checks": [{"seen": STATED, "right": None, "by": "cy"}]})
    assert (report["checks"], report["notices"][0]["message"][:15]) == (0, "Checks left out")


def test_exported_checks_come_back_whole_and_add_nothing_to_their_own_project(project, load, tmp_path):
    load({**POST, "checks": [{"seen": STATED, "right": {**STATED, "kind": "worsened", "stopped": True}, "by": "ann"}]})
    call_command("export", "trial", "--format", "jsonl", "-o", tmp_path / "checks.jsonl")
    for name in ("trial", "copy"):
        call_command("import", name, tmp_path / "checks.jsonl")
    ours, copy = StatementCheck.objects.order_by("pk")
    assert (copy.project.slug, copy.decision, copy.by) == ("copy", ours.decision, "ann")
