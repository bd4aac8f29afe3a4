import json
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from annotate.blobs import read_blob
from annotate.jobs.queue import cancel_job, sweep
from annotate.jobs.work import run_task
from annotate.models import Blob, Job, Post, Suggestion
from medlabel.errors import Conflict
from medlabel.learning.selftraining.options import Options
from tests import corpus
from training.registry.models import TrainedModel
from training.review.decisions import decide_terms, find_terms
from training.review.models import ReviewSentence, ReviewTerm
from training.runs import run as running
from training.runs.models import Checkpoint
from training.runs.start import start_run


class Killed(BaseException):
    pass


@pytest.fixture
def run(project, add_gold, pool):
    add_gold(20)
    return start_run(project, Options(method="paper", rounds=3), "manager")


def finish(job):
    while Job.objects.get(pk=job.pk).active:
        run_task(job.pk)
    return Job.objects.get(pk=job.pk)


def outcome(job):
    return (
        list(job.rounds.values_list("number", "sentences_added", "terms_learnt")),
        sorted(ReviewTerm.objects.values_list("term", "label")),
        read_blob(job.trained_model.file_id),
    )


def test_each_task_does_one_round_and_the_last_leaves_a_model_and_suggestions(run, run_jobs):
    for number in (1, 2, 3):
        run_task(run.pk)
        assert (run.rounds.count(), TrainedModel.objects.count()) == (number, 0)
    assert finish(run).result == {"model": TrainedModel.objects.get(current=True).pk, "reader": run.trained_reader.pk}
    run_jobs()
    assert Suggestion.objects.filter(spans__isnull=False, model="model 1").count() == Post.objects.count()
    assert (Checkpoint.objects.count(), Blob.objects.filter(reader=None).count()) == (0, 1)


@pytest.mark.parametrize("place", ["run_round", "offer", "register"])
def test_a_run_whose_worker_is_killed_ends_as_an_unbroken_one_does(project, run, monkeypatch, place):
    expected = outcome(finish(run))
    ReviewTerm.objects.all().delete()
    ReviewSentence.objects.all().delete()
    again, real = start_run(project, Options(method="paper", rounds=3), "manager"), getattr(running, place)
    run_task(again.pk)

    def dying(*arguments, **options):
        real(*arguments, **options)
        raise Killed

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(running, place, dying)
        finish(again)
    Job.objects.filter(pk=again.pk).update(heartbeat=timezone.now() - timedelta(minutes=1))
    sweep()
    assert outcome(finish(again)) == expected
    assert TrainedModel.objects.count() == Blob.objects.filter(reader=None).count() == 2


def test_a_cancelled_run_keeps_its_review_items_and_leaves_no_model(run):
    run_task(run.pk)
    cancel_job(run)
    assert finish(run).status == "cancelled"
    assert ReviewTerm.objects.exists()
    assert not Blob.objects.exists()


def test_the_next_round_uses_decisions_made_during_the_run(project, run):
    run_task(run.pk)
    decide_terms(project, find_terms(project, ["zorbles"]), "approved")
    decide_terms(project, find_terms(project, ["quindle"]), "rejected")
    finish(run)
    assert list(run.rounds.values_list("approved_terms", "rejected_terms")) == [(0, 0), (1, 1), (1, 1)]


def test_a_project_has_one_run_at_a_time(project, run):
    with pytest.raises(Conflict, match="already"):
        start_run(project, Options(), "manager")


def test_the_command_replaces_a_run_that_no_worker_has_taken(run, train):
    assert train().status == "done"
    assert Job.objects.get(pk=run.pk).status == "cancelled"


def test_the_command_prints_its_rounds_as_json(add_gold, pool, capsys):
    add_gold(60)
    call_command("train", "trial", "--method", "paper", "--rounds", "2", "--json")
    printed = json.loads(capsys.readouterr().out)
    assert [done["round"] for done in printed["rounds"]] == [1, 2]
    assert all(0 < done["tagging_seconds"] < done["seconds"] for done in printed["rounds"])
    assert printed["model"]["f1"] == 1


@pytest.mark.parametrize(
    ("spans", "arguments", "message"),
    [
        (None, [], "no labels"),
        ([], [], "no labels"),
        ([(0, 4, "SD")], ["--rounds", "0"], "from 1 to 100"),
        ([(0, 4, "SD")], ["--seeds", "99"], "seeds"),
        ([(0, 4, "SD")], ["--quick", "--rounds", "2"], "no settings"),
    ],
)
def test_the_command_refuses_with_the_cause(add_post, no_encoder, spans, arguments, message):
    add_post("rash", spans)
    with pytest.raises(CommandError, match=message):
        call_command("train", "trial", *arguments)
    assert not TrainedModel.objects.exists()


def test_a_run_needs_no_unlabelled_posts(add_gold, train):
    add_gold(3)
    assert train().trained_model.labelled == 3


def test_the_page_starts_a_run_and_shows_what_each_round_added(manager, client_of, add_gold, pool, run_jobs):
    add_gold(60)
    client = client_of(manager)
    assert "from 1 to 100" in client.post("/projects/trial/train/", {"rounds": 0}, format="multipart").text
    address = client.post("/projects/trial/train/", {"rounds": 1}, format="multipart").url
    assert "Cancel" in client.get(address).text
    assert client.get(address, {"rounds": 0}).status_code == 204
    run_jobs()
    page = client.get(address).text
    assert all(word in page for word in [*corpus.LEARNT, "F1 by round", "Model 1"])
    assert "<svg" in client.get(f"{address}f1.svg").text


def test_the_api_starts_one_run_and_reports_it(manager, client_of, add_gold, run_jobs):
    client, address = client_of(manager), "/api/projects/trial/runs/"
    assert client.post(address, {}).status_code == 400
    add_gold(5)
    started = client.post(address, {"rounds": 1})
    assert (started.status_code, started.json()["model"], client.post(address, {}).status_code) == (202, None, 409)
    run_jobs()
    run = client.get(f"{address}{started.json()['id']}/").json()
    assert (run["status"], len(run["rounds"]), run["model"]["current"]) == ("done", 1, True)
    assert client.get(address).json()["results"] == [run]
