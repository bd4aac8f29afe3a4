import pytest
from django.utils import timezone

from annotate.imports.models import Import
from annotate.imports.undo import start_undo
from annotate.labelling.models import Flag
from annotate.labelling.save import save_annotation
from annotate.models import Annotation, Concept, Post, Suggestion, Version
from medlabel.errors import Conflict
from training.review.models import ReviewSentence

RASH = {"id": "1", "text": "rash and itch", "label": [[0, 4, "SD"]]}


@pytest.fixture
def undo(manager, run_jobs):
    def undo(which=-1):
        record = list(Import.objects.order_by("pk"))[which]
        start_undo(manager, record)
        run_jobs()
        return Import.objects.get(pk=record.pk).status

    return undo


def everything():
    return [
        list(Post.objects.order_by("pk").values()),
        list(Annotation.objects.values("post", "annotator", "status", "spans", "covers", "updated")),
        list(Version.objects.values()),
        list(Concept.objects.values()),
        list(Suggestion.objects.exclude(spans=None).values()),
    ]


def test_undoing_puts_everything_back(load, undo):
    load(RASH, {"id": "2", "text": "fine"})
    before = everything()
    load(
        {**RASH, "label": [[9, 13, "SD"]], "concepts": [[9, 13, "C1", "itching"]], "drug": "zoloft", "rating": 3},
        {**RASH, "annotator": "model-b"},
        {"id": "2", "text": "fine", "label": [[0, 4, "P"]], "origin": "model"},
        {"id": "3", "text": "new", "label": []},
    )
    assert everything() != before
    assert (undo(), everything()) == ("undone", before)
    assert (undo(0), Post.objects.count()) == ("undone", 0)


@pytest.mark.parametrize("status", ["draft", "skipped", "done"])
def test_any_work_on_its_posts_prevents_it(load, undo, manager, status):
    load(RASH)
    save_annotation(manager, Post.objects.get(), 0, status, [])
    with pytest.raises(Conflict, match="worked on"):
        undo()


def test_a_flag_or_a_reviewed_sentence_prevents_it(load, undo, project):
    load(RASH)
    on_post = {"project": project, "post": Post.objects.get()}
    sentence = {"start": 0, "end": 4, "spans": [], "covers": [], "decided": timezone.now()}
    for table, fields in (Flag, {"note": "Is this a symptom?"}), (ReviewSentence, sentence):
        work = table.objects.create(**on_post, **fields)
        with pytest.raises(Conflict):
            undo()
        work.delete()


def test_work_that_begins_after_the_request_stays(load, manager, run_jobs):
    load(RASH)
    start_undo(manager, Import.objects.get())
    save_annotation(manager, Post.objects.get(), 0, "done", [])
    run_jobs()
    assert (Import.objects.get().status, Annotation.objects.count()) == ("done", 2)


def test_a_later_import_that_added_to_its_posts_goes_first(load, undo):
    load({"id": "1", "text": RASH["text"]})
    load(RASH)
    with pytest.raises(Conflict):
        undo(0)


def test_a_later_duplicate_becomes_the_original(load, undo):
    load({"id": "1", "text": "rash"})
    load({"id": "2", "text": "rash"}, {"id": "3", "text": "rash"})
    undo(0)
    assert dict(Post.objects.values_list("key", "duplicate")) == {"2": False, "3": True}
