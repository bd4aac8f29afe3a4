import json

import pytest
from django.core.management import call_command

from annotate.models import Annotation, Project, Suggestion, Version
from annotate.projects.classes import add_class, delete_class
from medlabel.text.classes import LABELS
from medlabel.text.spans import Span

RASH, FEVER = (0, 4, "SD"), (9, 14, "SYM")


@pytest.fixture
def post(add_post):
    return add_post("xxxx and yyyyy")


def gold(post):
    post.refresh_from_db()
    return post.gold and [span.mark for span in post.gold_spans]


def test_only_a_finished_post_is_gold(ann, post):
    assert ann.save(post.pk, [RASH], "draft").json() == {"id": post.pk, "version": 1, "status": "draft"}
    assert gold(post) is None
    ann.save(post.pk, [FEVER, RASH], version=1)
    assert gold(post) == [RASH, FEVER]


def test_a_later_draft_or_skip_leaves_the_finished_version_alone(ann, post):
    ann.save(post.pk, [RASH])
    ann.save(post.pk, [FEVER], "draft", version=1)
    assert ann.client.put(f"/api/projects/trial/posts/{post.pk}/annotation/", {"version": 2, "status": "skipped"}).data
    sheet = ann.open(post)
    assert (gold(post), sheet["status"], sheet["changed"], sheet["spans"][0]["label"]) == ([RASH], "done", True, "SYM")


def test_a_stale_save_gets_409_and_is_kept_once(ann, post):
    ann.save(post.pk, [RASH])
    for _ in range(2):
        answer = ann.save(post.pk, [FEVER])
        assert (answer.status_code, answer.json()["version"]) == (409, 1)
    assert gold(post) == [RASH]
    assert [version.spans[0].mark for version in Version.objects.filter(kind="conflict")] == [FEVER]


def test_an_editor_session_may_repeat_itself_but_never_goes_backwards(ann, post):
    saves = [([RASH], "draft", 1), ([FEVER], "done", 2), ([FEVER], "done", 2), ([RASH], "draft", 1)]
    for spans, status, step in saves:
        assert ann.save(post.pk, spans, status, sitting="tab", step=step).status_code == 200
    assert (gold(post), Annotation.objects.get().draft, Version.objects.count()) == ([FEVER], None, 1)
    assert ann.save(post.pk, [RASH], sitting="other tab", step=9).status_code == 409


def test_an_import_that_adds_to_an_annotation_ends_its_editor_session(ann, post, tmp_path):
    ann.save(post.pk, [RASH], classes=["SD"], sitting="tab", step=1)
    file = tmp_path / "labels.jsonl"
    file.write_text(json.dumps({"id": post.key, "text": post.text, "annotator": "ann", "label": [FEVER]}))
    call_command("import", "trial", str(file))
    refusal = ann.save(post.pk, [], sitting="tab", step=2)
    assert (refusal.status_code, "by an import for ann" in refusal.json()["detail"]) == (409, True)


def test_work_is_never_saved_under_another_name(bob, post):
    assert bob.save(post.pk, [RASH], annotator="ann").status_code == 403
    assert not Annotation.objects.exists()


@pytest.mark.parametrize("origin", [(), ("model",), ("drawn",)])
def test_a_suggestion_never_passes_as_drawn_though_the_model_has_changed(ann, project, post, origin):
    Suggestion.objects.create(project=project, post=post, spans=[Span(*RASH, "model", "", 0.5)], covers=["SD"])
    ann.next()
    Suggestion.objects.update(spans=[Span(*FEVER, "model")])
    ann.save(post.pk, [RASH + origin, FEVER])
    post.refresh_from_db()
    assert post.gold_spans == [Span(*RASH, "accepted"), Span(*FEVER, "drawn")]


def test_a_suggestion_on_a_post_opened_directly_is_accepted_too(ann, add_post):
    post = add_post("Zoloft")
    ann.save(post.pk, [(0, 6, "D")])
    assert Annotation.objects.get().spans[0].origin == "accepted"


def test_an_imported_span_that_is_sent_back_keeps_its_origin_and_concept(ann, add_post):
    post = add_post("xxxx", [(*RASH, "imported", "C1")], annotator="ann")
    ann.save(post.pk, [RASH], version=1)
    assert Annotation.objects.get().spans == [Span(0, 4, "SD", "imported", "C1")]


def test_a_class_that_was_switched_off_keeps_its_labels(ann, post):
    ann.save(post.pk, [RASH, FEVER])
    Project.objects.update(classes=["SD"])
    assert len(ann.open(post)["spans"]) == 1
    ann.save(post.pk, [], version=1)
    assert gold(post) == [FEVER]


def test_a_draft_keeps_its_labels_while_their_class_is_switched_off(ann, post):
    ann.save(post.pk, [FEVER], "draft")
    Project.objects.update(classes=["SD"])
    ann.save(post.pk, [RASH], "draft", version=1)
    Project.objects.update(classes=["SD", "SYM"])
    assert [span["label"] for span in ann.open(post)["spans"]] == ["SD", "SYM"]


def test_a_save_covers_the_classes_that_its_editor_showed(ann, post):
    Project.objects.update(classes=["D", "SYM"])
    ann.save(post.pk, [RASH], classes=["SD"])
    assert (gold(post), post.gold_covers) == ([RASH], ["SD"])


@pytest.mark.parametrize(
    ("spans", "message"),
    [([(0, 99, "SD")], "does not fit"), ([RASH, (2, 8, "D")], "overlap"), ([(0, 4, "ADR")], "not a class")],
)
def test_bad_spans_are_refused_by_name(ann, post, spans, message):
    answer = ann.save(post.pk, spans)
    assert answer.status_code == 400
    assert message in answer.json()["detail"]
    assert not Annotation.objects.exists()


def test_done_without_spans_is_not_read_as_empty(ann, post):
    answer = ann.client.put(f"/api/projects/trial/posts/{post.pk}/annotation/", {"version": 0, "status": "done"})
    assert answer.status_code == 400


def kept(kind):
    return [[span.mark for span in version.spans] for version in Version.objects.filter(kind=kind).order_by("pk")]


def test_a_refusal_says_who_changed_what(ann, post):
    ann.save(post.pk, [RASH])
    refusal = ann.save(post.pk, [FEVER]).json()
    assert refusal["by"] == "ann"
    assert "that version adds “xxxx” (SD) and removes “yyyyy” (SYM)" in refusal["detail"]


def test_a_repeated_save_changes_nothing(ann, post):
    answers = [ann.save(post.pk, [RASH]), ann.save(post.pk, [RASH]), ann.save(post.pk, [RASH], sitting="tab", step=1)]
    assert [answer.status_code for answer in answers] == [200, 409, 200]
    assert (Annotation.objects.get().version, Version.objects.count()) == (1, 1)


def test_a_draft_that_another_tab_replaces_goes_into_the_history(ann, post):
    ann.save(post.pk, [FEVER], "draft", sitting="one", step=1)
    ann.save(post.pk, [RASH], "draft", sitting="one", step=2)
    assert kept("draft") == []
    ann.save(post.pk, [], "draft", version=2, sitting="two", step=1)
    assert kept("draft") == [[RASH]]


def test_a_correction_that_was_left_comes_back_until_it_is_skipped(ann, post):
    ann.save(post.pk, [RASH])
    ann.save(post.pk, [FEVER], "draft", version=1)
    assert (ann.next()["changed"], ann.get("posts/").json()["results"][0]["unfinished"]) == (True, True)
    ann.client.put(f"/api/projects/trial/posts/{post.pk}/annotation/", {"version": 2, "status": "skipped"})
    assert ann.next() is None


def test_a_correction_that_was_undone_is_no_draft(ann, post):
    ann.save(post.pk, [RASH])
    for version, spans in enumerate([[FEVER], [RASH]], 1):
        ann.save(post.pk, spans, "draft", version=version)
    assert (ann.open(post)["changed"], ann.next()) == (False, None)


@pytest.mark.parametrize("status", ["draft", "done"])
def test_earlier_work_does_not_cover_a_class_that_is_added_later(ann, project, post, status):
    ann.save(post.pk, [RASH], status)
    add_class(project, "WD", "Withdrawal")
    Suggestion.objects.create(project=project, post=post, spans=[Span(9, 14, "WD", "model")], covers=["WD"])
    shown = ann.open(post)
    assert [(span["label"], span["origin"]) for span in shown["spans"]] == [("SD", "drawn"), ("WD", "model")]
    ann.save(post.pk, [RASH], version=1, classes=list(LABELS))
    assert (gold(post), post.gold_covers) == ([RASH], list(LABELS))
    ann.save(post.pk, shown["spans"], version=2)
    assert (gold(post), post.gold_covers[-1]) == ([RASH, (9, 14, "WD")], "WD")


def test_a_page_of_someone_who_has_signed_out_gets_nothing(bob, post):
    path = f"/api/projects/trial/posts/{post.pk}/annotation/"
    assert [bob.client.get(path, headers={"X-Annotator": name}).status_code for name in ("ann", "bob")] == [403, 200]


def test_a_class_that_is_deleted_while_a_post_is_open_costs_no_other_label(ann, project, post):
    add_class(project, "WD", "Withdrawal")
    classes = ann.open(post)["classes"]
    delete_class(project, "WD")
    assert "WD has been deleted. Remove its spans" in ann.save(post.pk, [RASH, (9, 14, "WD")], classes=classes).text
    assert "“XX” is not a class" in ann.save(post.pk, [RASH], classes=[*classes, "XX"]).text
    assert ann.save(post.pk, [RASH], classes=classes).status_code == 200
    assert (gold(post), post.gold_covers) == ([RASH], list(LABELS))
