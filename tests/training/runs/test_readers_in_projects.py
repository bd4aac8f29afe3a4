"""Runs and live retraining teach the statement reader. Here it is a stand-in that knows the sentences it was taught."""

import json

import orjson
import pytest
from django.core.management import call_command

from annotate.checks import checks_changed
from annotate.dictionaries.changes import add_terms
from annotate.gold import refresh_gold
from annotate.models import Annotation, Blob, Post, StatementCheck
from annotate.projects.erase import erase_post
from medlabel.learning import model_file
from medlabel.text.statements import Statement
from training.readers import reading
from training.readers.examples import reader_data
from training.readers.models import LanguageModelReading
from training.readers.reading import hold_reader, newest_reader_id, open_reader
from training.registry import store
from training.registry.models import TrainedModel, TrainedReader
from training.runs.start import retrain_now
from training.signals import run_finished
from training.training_data import labelled_data

WOBBLES = Statement(15, 22, "sertraline", "side_effect", 0, 6)


class KindReader:
    """It gives every post the statement about the wobbles, of the kind that it was taught last."""

    kind, notices = "default", ()

    def __init__(self, said):
        self.said = said

    def read(self, passages, *others):
        return [[Statement(15, 22, "sertraline", self.said, origin="model")] if self.said else [] for _ in passages]

    def files(self):
        return {"reader.json": orjson.dumps(self.said)}


@pytest.fixture
def calls(monkeypatch):
    """The examples and the pool of each training."""
    calls = []

    def train_reader(examples, pool, *others):
        calls.append((examples, pool))
        return KindReader(next((e.statements[0].kind for e in reversed(examples) if e.statements), ""))

    def load_reader(files=None):
        return KindReader(orjson.loads(files["reader.json"]) if files else "")

    monkeypatch.setattr("training.runs.new_reader.train_reader", train_reader)
    monkeypatch.setattr("medlabel.learning.reader.model.load_reader", load_reader)
    monkeypatch.setattr("training.readers.reading._load", reading._load.__wrapped__)
    return calls


@pytest.fixture
def add_stated(add_post, no_encoder):
    def add_stated(count, statement=WOBBLES, **fields):
        first = Post.objects.count()
        posts = [add_post(f"Zoloft gave me wobbles on day {first + n}.", [], covers=[], **fields) for n in range(count)]
        Annotation.objects.filter(post__in=posts).update(statements=[statement])
        refresh_gold(post.pk for post in posts)
        return posts

    return add_stated


def test_statements_alone_train_a_real_reader_that_tags_in_a_project_and_as_a_file(
    add_stated, manager, client_of, capsys, tmp_path
):
    add_stated(12)
    call_command("train", "trial", "--json")
    run = json.loads(capsys.readouterr().out)
    assert (run["model"], run["reader"]["labelled"], run["reader"]["current"]) == (None, 12, True)
    response = client_of(manager).get(f"/api/projects/trial/readers/{run['reader']['id']}/file/")
    (tmp_path / "r.medlabel").write_bytes(b"".join(response.streaming_content))
    (tmp_path / "posts.txt").write_text("Zoloft gave me a terrible headache.")
    for source in "trial", tmp_path / "r.medlabel":
        call_command("tag", str(source), str(tmp_path / "posts.txt"))
        assert json.loads(capsys.readouterr().out)["statements"][0]["kind"] == "side_effect"


def test_statements_alone_teach_no_tagger(project, add_stated):
    add_stated(3)
    assert not labelled_data(project).posts


def test_a_run_self_trains_scores_on_the_held_out_posts_and_tells_the_findings(
    project, add_stated, add_post, calls, train, manager, client_of
):
    add_stated(5)
    held_out, heard = add_stated(4, held_out=True), []
    add_post("Unlabelled.")
    add_post("Unlabelled and held out.", held_out=True)
    run_finished.connect(listen := lambda project_id, **kwargs: heard.append(project_id))
    reader = train().trained_reader
    run_finished.disconnect(listen)
    ((examples, pool),) = calls
    assert {example.passage.text for example in examples}.isdisjoint(post.text for post in held_out)
    assert ([passage.text for passage in pool], reader.f1, heard) == (["Unlabelled."], 1, [project.pk])
    page = client_of(manager).get(f"/projects/trial/train/readers/{reader.pk}/").text
    assert all(part in page for part in ("too few to rely", "All, by the starter reader", "100.0%"))
    assert "Reader 1" in client_of(manager).get("/projects/trial/train/readers/").text


def test_a_run_trains_no_reader_again_unless_there_is_news_or_it_is_asked_to(add_stated, add_post, calls, train):
    add_stated(5)
    for _ in range(2):
        train()
    assert len(calls) == 1
    train(reader="default")
    add_post("Unlabelled.")
    train()
    assert len(calls) == 3


def test_a_new_term_is_news_for_the_reader(project, add_stated, calls, train):
    add_stated(5)
    train()
    add_terms(project, "SD", ["wobbles"])
    for _ in range(2):
        train()
    assert len(calls) == 2


def test_a_reader_with_only_spans_to_go_by_does_not_self_train(add_gold, pool, calls, train):
    add_gold(5)
    train()
    assert [pool for _, pool in calls] == [[]]


def test_a_clearly_worse_reader_is_set_aside_while_the_tagger_takes_over(project, add_stated, add_gold, calls, train):
    add_stated(5)
    add_stated(6, held_out=True)
    first = train().trained_reader
    add_stated(1, Statement(15, 22, "sertraline", "improved"))
    add_gold(5)
    job = train()
    assert ("clearly worse" in job.trained_reader.verdict, job.trained_model.current) == (True, True)
    assert newest_reader_id(project) == first.pk


def test_checks_and_a_language_model_teach_it_but_not_on_held_out_posts(project, add_post):
    posts = [add_post(f"Zoloft gave me wobbles {n}.", held_out=n > 1) for n in range(4)]
    for post in posts[::2]:
        StatementCheck.objects.create(project=project, post=post, seen=WOBBLES, by="ann")
    for post in posts[1::2]:
        LanguageModelReading.objects.create(project=project, post=post, statements=[WOBBLES], spans=[])
    taught = [(e.passage.text, len(e.checks), e.by_model) for e in reader_data(project).examples]
    assert taught == [(posts[0].text, 1, False), (posts[1].text, 0, True)]


def test_live_retraining_follows_checks_and_does_not_repeat_itself(project, add_post, calls, run_jobs):
    for number in range(10):
        post = add_post(f"Zoloft gave me wobbles {number}.")
        StatementCheck.objects.create(project=project, post=post, seen=WOBBLES, right=WOBBLES, by="ann")
        assert not calls
        checks_changed.send(StatementCheck, project_id=project.pk, post_ids=[post.pk])
        run_jobs()
    checks_changed.send(StatementCheck, project_id=project.pk, post_ids=[post.pk])
    run_jobs()
    assert ([pool for _, pool in calls], TrainedReader.objects.get().automatic) == ([[]], True)


def test_a_reader_can_be_asked_for_with_no_labels(manager, client_of, add_post, calls, run_jobs):
    add_post("Unlabelled.")
    assert client_of(manager).post("/api/projects/trial/runs/", {}).status_code == 400
    assert client_of(manager).post("/api/projects/trial/runs/", {"reader": "default"}).status_code == 202
    run_jobs()
    assert (TrainedReader.objects.count(), TrainedModel.objects.count()) == (1, 0)


def test_a_models_download_has_the_reader_in_use(add_stated, add_gold, calls, train, manager, client_of):
    add_gold(5)
    add_stated(3)
    response = client_of(manager).get(f"/api/projects/trial/models/{train().trained_model.pk}/file/")
    assert model_file.part(b"".join(response.streaming_content), "reader") == {"reader.json": b'"side_effect"'}


def test_the_reader_of_the_findings_is_not_pruned(project, add_stated, calls, monkeypatch):
    monkeypatch.setattr(store, "RECENT_KEPT", 1)
    add_stated(40)
    for number in range(1, 6):
        add_stated(1)
        retrain_now(project, print)
        if number == 2:
            hold_reader(project, newest_reader_id(project))
    assert [reader.number for reader in store.readers_of(project)] == [5, 2, 1]


def test_erasing_a_post_deletes_the_readers_that_saw_it(project, manager, add_stated, calls, train):
    posts = add_stated(3)
    reader = train().trained_reader
    erase_post(manager, posts[0])
    assert (open_reader(project, reader.pk).id, Blob.objects.count()) == (None, 0)
