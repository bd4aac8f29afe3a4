import pytest
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from annotate.imports.pipeline import plan_undo, start_undo
from annotate.jobs.queue import ask_to_cancel
from annotate.jobs.work import Work
from annotate.labelling.save import save_annotation
from annotate.models import Annotation, Concept, Flag, Import, Job, Post, StatementCheck, Suggestion, Version
from annotate.projects.erase import erase_post
from medlabel.errors import Conflict
from medlabel.text.spans import Span
from training.review.models import ReviewSentence

RASH = {"id": "1", "text": "rash and itch", "label": [[0, 4, "SD"]]}
STATED = {"start": 0, "end": 4, "drug": "sertraline", "kind": "side_effect"}


def everything():
    post = ("key", "text", "drug", "date", "extra", "duplicate", "state", "gold", "gold_covers", "gold_statements")
    return [
        list(Post.objects.order_by("key").values_list(*post)),
        list(Annotation.objects.order_by("post__key", "annotator").values_list("annotator", "spans", "statements")),
        sorted(Concept.objects.values_list("code", "name").distinct()),
        list(Suggestion.objects.exclude(spans=None).order_by("post__key").values_list("post__key", "spans")),
    ]


def keys():
    return sorted(Post.objects.values_list("key", flat=True))


def test_undoing_puts_everything_back(load, undo):
    load(RASH, {"id": "2", "text": "fine"})
    before = everything(), list(Version.objects.values())
    load(
        {**RASH, "label": [[9, 13, "SD"]], "concepts": [[9, 13, "C1", "itching"]], "drug": "zoloft", "rating": 3},
        {**RASH, "annotator": "model-b", "statements": [STATED]},
        {"id": "2", "text": "fine", "label": [[0, 4, "P"]], "origin": "model"},
        {"id": "3", "text": "new", "label": []},
    )
    assert undo().goes == {"Posts": 1, "Imported annotations": 3, "Posts' imported suggestions": 1}
    assert (everything(), list(Version.objects.values())) == before
    undo(0)
    assert keys() == []


def test_a_post_goes_with_the_last_import_that_holds_it(load, undo):
    load("id,text\nu1,one\nu2,two\n"), load("id,text\nu2,two\nu3,three\n")
    plan = undo(0)
    assert (plan.goes, list(plan.stays.values()), keys()) == ({"Posts": 1}, [1], ["u2", "u3"])
    undo(1)
    assert keys() == []


def test_labels_go_with_the_last_import_that_holds_them(load, undo):
    load({"id": "1", "text": RASH["text"]}), load(RASH), load(RASH)
    undo(1)
    assert Post.objects.get().gold == [Span(0, 4, "SD", "imported")]
    undo(2)
    assert (Post.objects.get().gold, Version.objects.count()) == (None, 0)


def test_a_post_that_came_by_no_import_stays(load, undo, add_post):
    add_post(RASH["text"], key="1")
    load({**RASH, "drug": "zoloft"})
    undo()
    assert list(Post.objects.values_list("drug", "gold")) == [("", None)]


@pytest.mark.parametrize("status", ["draft", "skipped", "done"])
def test_a_post_that_someone_worked_on_stays_with_that_work(load, undo, manager, status):
    load(RASH, {"id": "2", "text": "fine"})
    save_annotation(manager, Post.objects.get(key="1"), 0, status, [])
    with pytest.raises(Conflict, match="worked on 1 of its posts"):
        start_undo(manager, Import.objects.get())
    assert undo().worked_on == 1
    assert list(Annotation.objects.values_list("post__key", "annotator", "status")) == [("1", "manager", status)]
    load(RASH), undo()
    assert keys() == ["1"]


@pytest.mark.parametrize(
    ("table", "fields"),
    [
        (Flag, {"note": "Is this a symptom?"}),
        (StatementCheck, {"by": "manager"}),
        (ReviewSentence, {"start": 0, "end": 4, "spans": [], "covers": [], "decided": timezone.now(), "version": 1}),
    ],
)
def test_any_other_decision_keeps_its_post(load, undo, project, table, fields):
    load(RASH)
    table.objects.create(project=project, post=Post.objects.get(), **fields)
    undo()
    assert table.objects.count() == 1


@pytest.mark.parametrize(("status", "left"), [("done", (9, 13)), ("draft", (0, 4))])
def test_imported_labels_that_someone_corrects_stay(load, undo, manager, status, left):
    load(RASH, annotator="manager")
    save_annotation(manager, Post.objects.get(), 1, status, [Span(9, 13, "SD")])
    undo()
    assert [span.edges for span in Post.objects.get().gold] == [left]


def test_a_stale_plan_is_refused_and_a_repeat_does_nothing(load, manager):
    load(RASH)
    record = Import.objects.get()
    seen = plan_undo(record).version
    load(RASH)
    with pytest.raises(Conflict, match="would remove has changed"):
        start_undo(manager, record, seen)
    seen = plan_undo(record).version
    assert start_undo(manager, record, seen) == start_undo(manager, record, seen)


def test_work_that_begins_after_the_request_stays(load, manager, run_jobs):
    load(RASH)
    start_undo(manager, Import.objects.get())
    save_annotation(manager, Post.objects.get(), 0, "done", [])
    run_jobs()
    assert list(Annotation.objects.values_list("annotator", flat=True)) == ["manager"]


def test_a_later_duplicate_becomes_the_original(load, undo):
    load({"id": "1", "text": "rash"})
    load({"id": "2", "text": "rash"}, {"id": "3", "text": "rash"})
    undo(0)
    assert dict(Post.objects.values_list("key", "duplicate")) == {"2": False, "3": True}


@st.composite
def files(draw, number):
    """Each file's spans are its own, since an import passes over labels that a post has had before."""
    rows = []
    for key in draw(st.sets(st.sampled_from("123"), min_size=1)):
        optional = {
            "drug": st.sampled_from(["zoloft", "paxil"]),
            "date": st.sampled_from(["2024-01-31", "2020-05-06"]),
            "rating": st.integers(1, 2),
            "sex": st.just("F"),
            "label": st.sampled_from(["SD", "D"]).map(lambda label: [[number, number + 1, label]]),
            "statements": st.just([{**STATED, "start": number, "end": number + 1}]),
            "annotator": st.just("model-b"),
            "origin": st.just("model"),
        }
        rows.append(draw(st.fixed_dictionaries({"id": st.just(key), "text": st.just("rash" + key)}, optional=optional)))
    return sorted(rows, key=lambda row: row["id"])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.tuples(files(0), files(1), files(2)), st.permutations(range(3)))
def test_undoing_in_any_order_gives_what_the_other_imports_alone_would(load, undo, imports, order):
    def start_again(numbers):
        Post.objects.all().delete(), Import.objects.all().delete()
        for number in sorted(numbers):
            load(*imports[number])
        return everything()

    expected = [start_again(order[done:]) for done in (1, 2, 3)]
    start_again(order)
    assert [undo(number) and everything() for number in order] == expected


@pytest.mark.parametrize("erase", [False, True])
def test_an_undo_that_has_removed_something_goes_on_to_the_end(load, undo, manager, monkeypatch, erase):
    load("id,text\nu1,one\nu2,two\nu3,three\n"), load("id,text\nu4,four\n")
    monkeypatch.setattr("annotate.imports.posts.undo._BATCH", 1)
    progress = Work.progress

    def interrupt(work, share, message=""):
        if work.job.kind == "undo-import" and keys() == ["u1", "u2", "u4"]:
            if erase:
                erase_post(manager, Post.objects.get(key="u4"))
            else:
                with pytest.raises(Conflict, match="too late"):
                    ask_to_cancel(Job.objects.get(pk=work.job.pk))
        progress(work, share, message)

    monkeypatch.setattr(Work, "progress", interrupt)
    undo(0)
    assert keys() == ([] if erase else ["u4"])
