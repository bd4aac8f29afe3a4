import json

import pytest
from django.core.management import CommandError, call_command

from annotate.gold import labels_changed
from annotate.models import Post, Project, Suggestion
from medlabel.errors import UserError
from medlabel.learning import model_file
from medlabel.text.digest import digest, is_held_out
from training.registry import store
from training.registry.models import TrainedModel
from training.registry.store import choose, current_model, prune
from training.runs import filters as learning
from training.runs.start import retrain_now

YES, NO = "Zoloft gave me awful nausea", "We went out shopping"


@pytest.fixture
def add_flags(add_post, no_encoder):
    def add_flags(count, first=0):
        rows = [(f"{text} on day {day}", text == YES) for day in range(first, first + count) for text in (YES, NO)]
        return [add_post(text, side_effect=flag, held_out=is_held_out(digest(text))) for text, flag in rows]

    return add_flags


@pytest.fixture
def taught(monkeypatch):
    """The answers that the last filter learnt from."""
    seen, train_filter = {}, learning.train_filter

    def spy(kind, reports, *given, **named):
        seen.clear()
        seen.update(reports)
        return train_filter(kind, reports, *given, **named)

    monkeypatch.setattr(learning, "train_filter", spy)
    return seen


@pytest.fixture
def tag(capsys, tmp_path):
    def tag(source="trial", *options):
        (tmp_path / "posts.txt").write_text(f"{YES}\n{NO}\n")
        capsys.readouterr()
        call_command("tag", str(source), str(tmp_path / "posts.txt"), *options)
        return [json.loads(line).get("side_effect") for line in capsys.readouterr().out.splitlines()]

    return tag


def retrain(project):
    retrain_now(project, lambda message: None)
    return TrainedModel.objects.latest("number")


@pytest.mark.parametrize("options", [[], ["--filter", "svm"]])
def test_flags_alone_are_enough_to_train_and_tag(add_flags, tag, capsys, options):
    add_flags(6)
    call_command("train", "trial", "--json", *options)
    assert json.loads(capsys.readouterr().out)["model"]["filter"] == ("svm" if options else "default")
    assert (tag(), tag("trial", "--no-filter")) == ([1, 0], [None, None])


def test_a_post_without_words_or_id_keeps_its_line(add_flags, train, capsys, tmp_path):
    add_flags(6)
    train()
    (tmp_path / "posts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in (NO, "", YES)))
    call_command("tag", "trial", str(tmp_path / "posts.jsonl"))
    assert [json.loads(line)["side_effect"] for line in capsys.readouterr().out.splitlines()] == [0, 0, 1]


def test_a_model_that_is_only_a_filter_leaves_the_editor_its_dictionaries(add_flags, train, manager, client_of):
    add_flags(6)
    train()
    post = Post.objects.get(text=f"{YES} on day 0")
    spans = client_of(manager).get(f"/api/projects/trial/posts/{post.pk}/annotation/").json()["spans"]
    assert (spans[0]["end"], spans[0]["label"]) == (6, "D")


def test_too_few_flags_are_explained(add_flags):
    add_flags(4)
    with pytest.raises(CommandError, match="needs 5 posts that report a side effect and 5 that do not"):
        call_command("train", "trial")


def test_gold_with_one_answer_trains_a_tagger_and_refuses_a_filter(add_gold, train):
    add_gold(8)
    assert train().trained_model.filter == ""
    with pytest.raises(UserError, match="needs 5 posts"):
        train(filter="svm")


def test_gold_answers_only_where_it_covers_side_effects(add_post, train, taught):
    add_post("Bad nausea", [(4, 10, "SD")], covers=["SD"])
    add_post("I had no nausea", [(9, 15, "SD")], covers=["SD"])
    add_post("All is well", [], covers=["SD"])
    add_post("Zoloft gave me a rash", [(0, 6, "D")], covers=["D"])
    add_post("It hurt in ways I can't name", [], covers=["SD"], side_effect=True)
    train()
    assert taught == {
        "Bad nausea": True,
        "I had no nausea": False,
        "All is well": False,
        "It hurt in ways I can't name": True,
    }


def test_held_out_posts_and_their_retweets_score_it_and_never_teach_it(add_flags, add_post, train, taught):
    held_out = [post.text for post in add_flags(40) if post.held_out]
    add_post(f"RT {held_out[0]}", side_effect=True)
    report = train().trained_model.report["filter"]
    assert (len(taught), report["held_out_posts"], report["score"]["f1"]) == (80 - len(held_out), len(held_out), 1)
    assert taught.keys().isdisjoint([*held_out, f"RT {held_out[0]}"])


def test_a_clearly_worse_filter_does_not_take_over(project, add_flags, train):
    add_flags(60)
    first = train().trained_model
    for post in project.posts.filter(held_out=False):
        project.posts.filter(pk=post.pk).update(side_effect=not post.side_effect)
    assert "clearly worse" in train().trained_model.verdict
    assert current_model(project) == first


def test_every_post_gets_a_score_and_the_posts_page_sorts_by_it(
    project, add_flags, add_post, train, run_jobs, manager, client_of
):
    add_flags(6)
    model = train().trained_model
    run_jobs()
    later = add_post("Zoloft gave me awful nausea and nausea")
    labels_changed.send(Post, project_id=project.pk)
    run_jobs()
    scores = dict(Suggestion.objects.values_list("post__text", "side_effect"))
    assert len(scores) == 13 and scores[later.text] > 0.5 > scores[f"{NO} on day 0"]
    page = client_of(manager).get("/projects/trial/posts/?order=side_effect").text
    assert page.rindex("awful") < page.index("shopping")
    assert (
        "learnt from 12 posts, of which 6" in client_of(manager).get(f"/projects/trial/train/models/{model.pk}/").text
    )


def test_going_back_to_a_model_without_a_filter_withdraws_the_scores(add_gold, add_flags, train, run_jobs):
    add_gold(4)
    first = train().trained_model
    add_flags(6)
    train()
    run_jobs()
    assert not Suggestion.objects.filter(side_effect=None).exists()
    choose(first)
    run_jobs()
    assert set(Suggestion.objects.values_list("side_effect", flat=True)) == {None}


def test_live_retraining_shares_the_filter_until_the_labels_have_grown(
    project, add_gold, add_flags, train, tag, manager, client_of, monkeypatch
):
    add_gold(4)
    add_flags(6)
    first = retrain(project)
    add_gold(1, 4)
    second = retrain(project)
    assert (second.current, second.filter_file_id, tag()) == (True, first.file_id, [1, 0])
    download = client_of(manager).get(f"/projects/trial/train/models/{second.pk}/file/")
    assert "filter.json" in model_file.part(b"".join(download.streaming_content), "filter")
    add_gold(4, 5)
    third = retrain(project)
    assert third.filter_file_id == third.file_id


def test_pruning_keeps_a_file_whose_filter_is_shared(project, add_gold, add_flags, tag, monkeypatch):
    add_gold(8)
    retrain(project)
    add_flags(6)
    for first in (8, 9):
        add_gold(1, first)
        retrain(project)
    monkeypatch.setattr(store, "RECENT_KEPT", 1)
    prune(project)
    assert tag() == [1, 0]


def test_the_labelling_order_makes_live_retraining_learn_a_filter(project, add_gold, add_post):
    add_gold(6)
    for day in range(6):
        add_post(f"{NO} on day {day}", [], covers=["SD"])
    assert retrain(project).filter == ""
    Project.objects.update(order=Project.Order.SIDE_EFFECT)
    add_gold(1, 6)
    assert retrain(Project.objects.get()).filter == "default"
