"""Suggestions are written for the posts that are about to be served, and for others when somebody needs them."""

import pytest
from django.core.management import call_command

from annotate.dictionaries.changes import add_terms
from annotate.gold import labels_changed
from annotate.labelling.next_post import next_post
from annotate.labelling.save import save_annotation
from annotate.models import Coding, Job, Post, Project, State, Suggestion
from annotate.projects.classes import add_class
from annotate.projects.settings import configure
from annotate.suggestions import refresh_suggestions, suggest_everywhere
from medlabel.learning.model import Model
from medlabel.text.spans import Span
from medlabel.text.statements import Statement
from tests import corpus
from training.jobs import schedule_retraining, schedule_suggestions
from training.readers.models import LanguageModelReading
from training.registry.models import TrainedModel
from training.runs.start import retrain_now
from training.suggestions import jobs
from training.suggestions.parts import Concepts, EditorSpans
from training.suggestions.store import refresh
from training.training_data import sampled

SAID = "Zoloft gave me a terrible headache."


@pytest.fixture(autouse=True)
def short_lanes(monkeypatch):
    for name, size in {"POSTS_AHEAD": 3, "_CANDIDATES": 12, "_RANKED": 6}.items():
        monkeypatch.setattr(jobs, name, size)


@pytest.fixture
def settle(project, run_jobs):
    def settle():
        labels_changed.send(Post, project_id=project.pk)
        run_jobs()

    return settle


@pytest.fixture
def label_next(manager, client_of, settle):
    """Take the next post as the editor does, and return the name of the model that had tagged it."""
    client = client_of(manager)

    def label_next():
        post = client.post("/api/projects/trial/next/", {}).json()
        name = Suggestion.objects.filter(post=post["id"]).values_list("model", flat=True).first()
        client.put(f"/api/projects/trial/posts/{post['id']}/annotation/", {"version": 0, "status": "skipped"})
        settle()
        return name

    return label_next


def test_statements_are_suggested_from_the_first_import_on(add_post, settle):
    post = add_post(SAID)
    settle()
    (statement,) = Suggestion.objects.get(post=post).statements
    assert (statement.drug, statement.kind, statement.origin) == ("sertraline", "side_effect", "model")


def test_blind_and_held_out_posts_and_projects_of_spans_get_no_statements(project, add_post, settle):
    add_post(SAID, double=True)
    add_post(f"{SAID} Again.", held_out=True)
    settle()
    Project.objects.update(layers="spans")
    add_post(f"{SAID} And again.")
    settle()
    assert not Suggestion.objects.filter(statements__isnull=False).exists()


def test_live_retraining_tags_only_the_posts_ahead(project, add_gold, pool, settle):
    add_gold(12)
    settle()
    ahead = Post.objects.filter(state="open").order_by("digest")[:3]
    assert set(Suggestion.objects.exclude(model="").values_list("post", "model")) == {
        (post.pk, "model 1") for post in ahead
    }


@pytest.mark.parametrize("order", ["random", "model"])
def test_every_post_that_is_served_has_the_newest_models_suggestions(project, trained, add_gold, label_next, order):
    Project.objects.update(order=order, layers="spans")
    project.refresh_from_db()
    Suggestion.objects.update(priority=TrainedModel.objects.get().pk + 0.99)  # as if it had doubted every post
    add_gold(10, first=20)
    retrain_now(project, print)
    assert {label_next() for _ in range(15)} == {"model 2"}


@pytest.fixture
def mark_fuzz(manager, add_post, run_jobs):
    """Save posts in which a word that the model leaves unmarked is a side effect, with no retraining after them."""

    def mark_fuzz(**fields):
        for day in range(3):
            post = add_post(f"We drove through fuzz on day {day}.", **fields)
            save_annotation(manager, post, 0, "done", [Span(17, 21, "SD")])
        Job.objects.filter(status="queued").delete()
        schedule_suggestions(manager.project_id)
        run_jobs()

    return mark_fuzz


def fuzzes(post):
    return [span for span in Suggestion.objects.get(post=post).spans if post.text[span.start : span.end] == "fuzz"]


@pytest.fixture
def waiting(trained, add_post):
    Post.objects.filter(state="open").delete()
    return add_post("They drove through fuzz on day 9.")


def test_the_last_saves_reach_the_next_posts_before_any_retraining_but_not_an_export(project, waiting, mark_fuzz):
    mark_fuzz()
    assert (len(fuzzes(waiting)), TrainedModel.objects.count()) == (1, 1)
    refresh_suggestions(project, [waiting.pk], statements=False)
    assert not fuzzes(waiting)
    refresh_suggestions(project, [waiting.pk], statements=False, required=False)
    assert fuzzes(waiting)


@pytest.mark.parametrize("why", ["held out", "pinned", "switched off"])
def test_the_last_saves_are_not_learnt_where_retraining_would_not_learn_them(waiting, mark_fuzz, why):
    TrainedModel.objects.update(pinned=why == "pinned")
    Project.objects.update(auto_train=why != "switched off")
    mark_fuzz(held_out=why == "held out")
    assert not fuzzes(waiting)


def test_a_half_labelled_blind_post_changes_no_suggestion(waiting, mark_fuzz):
    mark_fuzz(double=True)
    assert Post.objects.filter(state=State.HALF).count() == 3
    assert not fuzzes(waiting)


def test_an_export_has_the_models_own_spans_though_the_editor_tags_meanwhile(project, waiting, mark_fuzz, monkeypatch):
    mark_fuzz()

    def meanwhile(self, post_ids):
        refresh(EditorSpans(project), post_ids)
        return {}

    monkeypatch.setattr(Concepts, "stale", meanwhile)
    refresh_suggestions(project, [waiting.pk], statements=False)
    assert not fuzzes(waiting)


def test_the_order_follows_the_new_model_though_its_number_starts_afresh(project, trained, add_gold, label_next):
    Project.objects.update(order="model", layers="spans")
    project.refresh_from_db()
    Suggestion.objects.update(priority=TrainedModel.objects.get().pk + 0.99, model="erased")
    TrainedModel.objects.get().file.delete()
    add_gold(10, first=20)
    retrain_now(project, print)
    assert {label_next() for _ in range(5)} == {"model 1"}


def test_past_the_limit_on_gold_later_labels_are_drawn_too(project, add_post):
    posts = sorted((add_post(f"Post {number:02}") for number in range(40)), key=lambda post: post.digest)
    drawn = {pk for pk, _ in sampled(Post.objects.all(), 80)}
    assert len(drawn) == 10
    assert drawn & {post.pk for post in posts[20:]}


def test_few_long_posts_are_tagged_ahead(trained, settle, monkeypatch):
    monkeypatch.setattr(jobs, "_CHARACTERS_AHEAD", 1)
    Suggestion.objects.all().delete()
    Job.objects.filter(status="queued").delete()
    settle()
    assert Suggestion.objects.filter(post__state="open").count() == 1


def test_a_save_that_changes_no_model_tags_nothing_again(trained, settle, monkeypatch):
    settle()
    monkeypatch.setattr(Model, "predict", lambda *given: pytest.fail("It tagged again."))
    before = list(Suggestion.objects.order_by("pk").values())
    settle()
    assert list(Suggestion.objects.order_by("pk").values()) == before


def test_the_rest_is_tagged_in_steps_when_somebody_wants_it(project, add_gold, pool, settle, run_jobs, monkeypatch):
    monkeypatch.setattr(jobs, "_STEP_SECONDS", 0)
    add_gold(12)
    settle()
    suggest_everywhere(project.pk)
    run_jobs()
    assert Suggestion.objects.filter(model="model 1").count() == Post.objects.count()


def test_a_batch_is_bounded_by_its_text(project, trained, add_post, monkeypatch):
    sizes, real = [], Model.predict
    monkeypatch.setattr(
        Model, "predict", lambda self, texts, labels: (sizes.append(len(texts)), real(self, ["a"] * len(texts)))[1]
    )
    posts = [add_post(f"{number} " + "word " * 9800) for number in range(50)]
    refresh_suggestions(project, [post.pk for post in posts], statements=False)
    assert sizes == [41, 9]


def test_the_starter_leaves_statements_from_a_file_alone(project, add_post):
    given = [Statement(0, 6, "other", "benefit", origin="model")]
    Suggestion.objects.create(post=(post := add_post(SAID)), project=project, statements=given)
    refresh_suggestions(project, [post.pk])
    assert Suggestion.objects.get().statements == given


def test_a_language_model_suggests_its_statements_and_the_classes_that_are_not_learnt(project, trained, add_post):
    add_class(project, "WD", "Withdrawal")
    project.refresh_from_db()
    post = add_post(corpus.report("snarfles", 1)[0])
    said = [Statement(0, 2, "sertraline", "benefit", origin="model")]
    spans = [Span(0, 2, "WD"), Span(3, 6, "SD")]
    LanguageModelReading.objects.create(post=post, project=project, statements=said, spans=spans, covers=["WD", "SD"])
    refresh_suggestions(project, [post.pk])
    found = Suggestion.objects.get(post=post)
    assert found.statements == said
    assert [post.text[s.start : s.end] for s in found.spans if s.label in ("WD", "SD")] == ["On", "snarfles"]


def test_suggestions_and_gold_get_concept_guesses_with_no_findings(project, add_post, run_jobs):
    add_post(SAID)
    add_post("I felt so woozy.", [(10, 15, "SD")])
    schedule_retraining(project.pk)
    schedule_suggestions(project.pk)
    run_jobs()
    assert {"headache", "woozy"} <= set(Coding.objects.exclude(guess="").values_list("phrase", flat=True))


def test_posts_that_name_a_drug_come_first_and_the_rest_still_come(project, manager, add_post, settle):
    plain = [add_post(f"We walked for {miles} miles.") for miles in range(9)]
    named = [add_post(SAID), add_post("It helps.", drug="Zoloft"), add_post("Me too.", parent="question")]
    named.append(add_post("Who has tried Sinemet?", key="question"))
    apart = [add_post("We stayed at home.", held_out=True), add_post("We went out.", double=True)]
    served = []
    for _ in range(15):
        settle()
        served.append(next_post(manager, [post.pk for post in served]).post)
    ordinary = [post for post in served if post not in apart]
    assert (set(ordinary[:3]) <= set(named), set(served)) == (True, {*plain, *named, *apart})
    assert set(Post.objects.filter(put_off=True)) <= set(plain)


def test_another_order_takes_back_the_posts_that_were_put_off(project, add_post, settle):
    add_post("We walked for miles.")
    settle()
    assert Post.objects.get().put_off
    configure(project, {"order": "random"})
    settle()
    assert not Post.objects.get().put_off


@pytest.mark.parametrize("news", ["a term", "a list of terms", "a drug column"])
def test_a_post_that_was_put_off_comes_back_once_its_drug_is_known(project, add_post, settle, tmp_path, news):
    add_post("We walked for miles.")
    add_post(text := "Zorblax made me itch.", key="z")
    settle()
    assert Post.objects.filter(put_off=True).count() == 2
    if news == "a term":
        add_terms(project, "D", ["zorblax"])
    elif news == "a list of terms":
        (file := tmp_path / "drugs.csv").write_text("term,label\nzorblax,D\n")
        call_command("dictionary", project.slug, file)
    else:
        (file := tmp_path / "posts.csv").write_text(f"id,text,drug\nz,{text},Zoloft\n")
        call_command("import", project.slug, file)
    settle()
    assert [post.text for post in Post.objects.filter(put_off=True)] == ["We walked for miles."]
