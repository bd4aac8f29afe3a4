import json

import pytest
from django.core.management import call_command

from annotate.gold import labels_changed
from annotate.jobs.work import run_task
from annotate.labelling.save import save_annotation
from annotate.models import Blob, Job, Post, Project, Suggestion
from medlabel.learning.selftraining.options import Options
from medlabel.text.spans import Span
from tests import corpus
from training.jobs import RETRAIN
from training.registry.models import TrainedModel
from training.registry.store import current_model
from training.review.decisions import decide_terms, find_terms
from training.runs import new_model
from training.runs.models import LabelCheck
from training.runs.start import retrain_now, start_run


@pytest.fixture
def update(project):
    """Announce a change, and do the job that follows."""

    def update():
        labels_changed.send(Post, project_id=project.pk)
        job = Job.objects.get(kind=RETRAIN.name, status="queued")
        run_task(job.pk)
        job.refresh_from_db()
        return job

    return update


def test_many_saves_schedule_one_retraining_and_each_pays_one_query(project, django_assert_max_num_queries):
    labels_changed.send(Post, project_id=project.pk, post_ids=[])
    with django_assert_max_num_queries(4):  # a query for each feature that listens
        labels_changed.send(Post, project_id=project.pk, post_ids=[])
    assert Job.objects.filter(kind=RETRAIN.name).count() == 1


def test_a_model_trains_by_itself_from_ten_posts_and_only_on_news(add_gold, pool, update, run_jobs):
    add_gold(9)
    assert update().result["model"] is None
    add_gold(1, first=9)
    assert update().result["model"] == TrainedModel.objects.get(current=True, automatic=True).pk
    run_jobs()
    suggestion = Suggestion.objects.filter(post__in=pool, post__text__contains="zorbles").first()
    assert [[*span.mark, span.origin] for span in suggestion.spans if span.label == "SD"] == [[29, 36, "SD", "model"]]
    assert suggestion.priority > 0
    assert update().result["model"] is None


def test_a_review_decision_retrains(project, trained, update):
    assert update().result["model"] is None
    decide_terms(project, find_terms(project, ["zorbles"]), "approved")
    assert update().result["model"]


def test_new_posts_get_suggestions_even_with_live_retraining_off(trained, add_gold, add_post, update, run_jobs):
    Project.objects.update(auto_train=False)
    Post.objects.filter(state="open").delete()
    add_gold(10, first=20)
    post = add_post(corpus.report("snarfles", 1)[0])
    assert update().result["model"] is None
    run_jobs()
    assert Suggestion.objects.get(post=post).model == "model 1"


def test_a_retraining_waits_until_the_last_has_cost_its_share_of_a_core(project, add_gold, pool, update):
    add_gold(10)
    done = update()
    labels_changed.send(Post, project_id=project.pk)
    pause = Job.objects.get(kind=RETRAIN.name, status="queued").due - done.ended
    assert done.result["seconds"] / (done.result["seconds"] + pause.total_seconds()) < 0.05


def test_a_term_that_is_taken_back_is_suggested_no_more(project, trained, train, add_post, tag_spans):
    text = "The zorbles came back."
    decide_terms(project, find_terms(project, ["zorbles"]), "approved", "D")
    train()
    assert ("zorbles", "D") in tag_spans(post := add_post(text))
    decide_terms(project, find_terms(project, ["zorbles"]), "rejected")
    assert ("zorbles", "D") not in tag_spans(post)
    retrain_now(project, print)
    assert current_model(project).automatic
    assert ("zorbles", "D") not in tag_spans(post)


def test_retraining_waits_for_a_run(project, add_gold, update):
    add_gold(20)
    start_run(project, Options(), "manager")
    assert update().status == "done"
    assert not TrainedModel.objects.exists()


def test_a_commands_run_stops_the_retraining_that_is_under_way(add_gold, update, train, monkeypatch):
    add_gold(20)
    real = new_model._verdict

    def interrupted(*arguments):
        monkeypatch.setattr(new_model, "_verdict", real)
        train()
        return real(*arguments)

    monkeypatch.setattr(new_model, "_verdict", interrupted)
    assert update().status == "cancelled"
    assert (TrainedModel.objects.get().automatic, Blob.objects.filter(reader=None).count()) == (False, 1)


def test_a_wrong_label_is_doubted_until_the_post_is_saved_again(manager, add_gold, add_post, update, run_jobs):
    add_gold(60)
    text, spans = corpus.report("snarfles", 999)
    missed = add_post(text, [], annotator="manager", covers=["SD"])
    add_post(corpus.report("snarfles", 998)[0], [], covers=["SD"], held_out=True)
    update()
    run_jobs()
    doubted = Suggestion.objects.get(mistake__isnull=False)
    assert (doubted.post, [list(span.mark) for span in doubted.mistake_spans]) == (missed, spans)
    save_annotation(manager, missed, 1, "done", [Span(*spans[0])])
    update()
    assert not Suggestion.objects.filter(mistake__isnull=False).exists()


def test_the_learning_curve_is_drawn_on_request(manager, client_of, add_gold, run_jobs):
    client = client_of(manager)
    add_gold(80)
    assert client.get("/api/projects/trial/learning-curve/").status_code == 404
    assert client.post("/api/projects/trial/learning-curve/").status_code == 202
    run_jobs()
    sizes = [point["posts"] for point in client.get("/api/projects/trial/learning-curve/").json()["curve"]]
    assert sizes == [sizes[-1] // share for share in (8, 4, 2, 1)]
    assert "has flattened" in client.get("/projects/trial/train/curve/").text
    assert "<svg" in client.get("/projects/trial/train/curve/curve.svg").text


@pytest.mark.parametrize(
    ("gain", "words"),
    [((0.05, 0.02, 0.08), "still pays"), ((0.02, -0.03, 0.07), "too early"), ((0, -0.01, 0.01), "has flattened,")],
)
def test_the_advice_follows_the_last_doubling(gain, words):
    assert words in LabelCheck(gain=dict(zip(("difference", "low", "high"), gain, strict=True))).advice


def test_exporting_the_models_labels_tags_the_posts_that_no_worker_has(trained, add_post, tmp_path):
    text, spans = corpus.report("snarfles", 1)
    add_post(text)
    call_command("export", "trial", "--format", "jsonl", "--labels", "model", "-o", tmp_path / "out")
    assert spans[0] in json.loads((tmp_path / "out").read_text().splitlines()[-1])["label"]


@pytest.mark.parametrize("path", ["runs/", "retrain/", "learning-curve/"])
def test_a_repeated_request_starts_one_job(add_gold, manager, client_of, path):
    add_gold(3)
    for _ in range(2):
        client_of(manager).post(f"/api/projects/trial/{path}", {})
    assert Job.objects.count() == 1
