import pytest

from annotate.gold import refresh_gold
from annotate.jobs.queue import cancel_job
from annotate.models import Annotation, Blob, BlobChunk, Post, Role, Suggestion
from annotate.projects.erase import erase_post
from medlabel.learning.selftraining.options import Options
from medlabel.text.spans import Span
from training.registry.models import TrainedModel
from training.registry.store import RECENT_KEPT, choose, current_model, prune
from training.runs import run
from training.runs.start import retrain_now, start_run


def spoil_training_labels():
    spoilt = Annotation.objects.filter(post__held_out=False)
    spoilt.update(spans=[Span(0, 2, "SD")])
    refresh_gold(spoilt.values_list("post", flat=True))


def test_a_new_model_takes_over_unless_it_is_clearly_worse(project, add_gold, train):
    add_gold(60)
    train()
    second = train().trained_model
    spoil_training_labels()
    third = train().trained_model
    assert (second.f1, third.f1, current_model(project)) == (1, 0, second)
    assert "clearly worse" in third.verdict
    assert set(Suggestion.objects.values_list("model", flat=True)) == {"model 2"}


def test_posts_that_the_old_model_trained_on_do_not_judge_the_new_one(project, add_gold, train):
    add_gold(49)
    train()
    later = [post.pk for post in add_gold(12, first=49)]
    Post.objects.filter(pk__in=later).update(held_out=False)
    assert "could not compare" in train().trained_model.verdict


def test_a_quick_model_does_not_displace_a_runs_on_no_evidence(project, trained, add_gold):
    add_gold(1, first=20)
    retrain_now(project, print)
    assert current_model(project) == trained.trained_model
    add_gold(5, first=21)
    retrain_now(project, print)
    assert current_model(project).number == 3


def test_only_a_manager_goes_back_and_the_suggestions_follow(project, trained, train, join, client_of, run_jobs):
    train()
    address = f"/api/projects/trial/models/{trained.trained_model.pk}/choose/"
    assert client_of(join("curator", Role.CURATOR)).post(address, {}).status_code == 403
    assert client_of(join("boss", Role.MANAGER)).post(address, {}).json()["current"]
    run_jobs()
    assert set(Suggestion.objects.values_list("model", flat=True)) == {"model 1"}


def test_a_chosen_model_outlasts_live_retraining_but_not_a_run(project, trained, add_gold, train):
    choose(trained.trained_model)
    add_gold(10, first=20)
    retrain_now(project, print)
    assert current_model(project).number == 1
    train()
    assert (current_model(project).number, current_model(project).pinned) == (3, False)


def test_releasing_a_chosen_model_lets_the_newest_good_one_take_over(project, add_gold, train, manager, client_of):
    add_gold(60)
    first, second = train().trained_model, train().trained_model
    spoil_training_labels()
    train()
    client, address = client_of(manager), f"/projects/trial/train/models/{first.pk}/choose/"
    assert "Model 3</a> is newer, but is not in use. It is clearly worse" in client.get("/projects/trial/train/").text
    client.post(address, {}, "multipart")
    for _ in range(2):
        assert "Model 2 is in use" in client.post(address, {"release": ""}, "multipart", follow=True).text
        assert (current_model(project), current_model(project).pinned) == (second, False)


def test_a_run_that_is_cancelled_at_its_very_end_leaves_no_model(project, add_gold, run_jobs, monkeypatch):
    add_gold(20)
    job, real = start_run(project, Options(rounds=1), "manager"), run.register
    monkeypatch.setattr(run, "register", lambda *given: (cancel_job(job), real(*given)))
    run_jobs()
    job.refresh_from_db()
    assert (job.status, TrainedModel.objects.filter(automatic=False).exists()) == ("cancelled", False)


def test_a_run_that_is_overtaken_blames_no_manager(project, add_gold, train, monkeypatch):
    add_gold(20)
    real = run.register
    other = {"project": project, "number": 1, "labelled": 20, "last_post": 0, "current": True}

    def overtaken(work, model, *others):
        TrainedModel.objects.create(file=Blob.objects.create(project=project, size=0), **other)
        real(work, model, *others)

    monkeypatch.setattr(run, "register", overtaken)
    monkeypatch.setattr("training.runs.start._suggest_now", lambda *given, **named: None)
    assert train().trained_model.verdict == "Model 1 took over while it was trained, and stayed."


def test_a_score_on_few_posts_comes_with_a_caution(add_gold, train, manager, client_of):
    add_gold(60)
    assert "too few to rely on" in client_of(manager).get(f"/projects/trial/train/runs/{train().pk}/").text


def test_pruning_keeps_every_runs_model_the_chosen_the_latest_and_the_milestones(project):
    for number in range(1, 41):
        file = Blob.objects.create(project=project, size=0)
        flags = {"automatic": number != 3, "kept": number == 5, "current": number == 7}
        TrainedModel.objects.create(
            project=project, number=number, file=file, labelled=99 + number, last_post=0, **flags
        )
    prune(project)
    left = sorted(TrainedModel.objects.values_list("number", flat=True))
    assert left == [1, 3, 5, 7, 26, *range(41 - RECENT_KEPT, 41)]
    assert Blob.objects.count() == len(left)


def test_erasing_a_post_deletes_the_models_that_saw_it_and_no_other(manager, trained, add_post, train):
    post = add_post("On day 1 the pills gave me xylophrenia again.", [(27, 38, "SD")])
    train()
    erase_post(manager, post)
    assert list(TrainedModel.objects.all()) == [trained.trained_model] == [current_model(post.project)]
    assert set(BlobChunk.objects.values_list("blob", flat=True)) == {
        trained.trained_model.file_id,
        trained.trained_reader.file_id,
    }


@pytest.mark.parametrize(("gold", "words"), [(20, "no score yet"), (60, "Token precision")])
def test_a_models_page_has_scores_or_says_why_not(manager, client_of, add_gold, train, gold, words):
    add_gold(gold)
    model = train().trained_model
    page = client_of(manager).get(f"/projects/trial/train/models/{model.pk}/").text
    assert all(part in page for part in (words, "Strongest features", "What it was trained on"))
    assert "Model 1" in client_of(manager).get("/projects/trial/train/models/").text


def test_the_commonest_mistakes_quote_no_post_that_is_being_labelled_blind(add_gold, add_post, train):
    add_gold(60)
    add_post("We walked to the cathedral.", [(17, 26, "SD")], covers=["SD"], held_out=True)
    add_post("We walked to the monastery.", [(17, 26, "SD")], covers=["SD"], held_out=True, double=True)
    assert [mistake["words"] for mistake in train().trained_model.report["mistakes"]] == ["cathedral"]
