import json
from xml.etree import ElementTree

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotate.dictionaries import store
from annotate.dictionaries.changes import add_terms
from annotate.jobs.work import run_task
from annotate.models import Job, Post
from annotate.projects.classes import add_class
from annotate.projects.erase import erase_post
from medlabel.learning.experiments import cells, splits
from medlabel.learning.experiments.design import design_for
from medlabel.learning.selftraining.settings import Data
from medlabel.learning.selftraining.train import Workspace
from medlabel.progress import silent
from medlabel.text.dictionary import Dictionaries
from training.experiments import cells as working
from training.experiments import snapshots
from training.experiments import store as managing
from training.experiments.models import Experiment

SMALL = {"folds": 1, "rounds": 2, "training_shares": [100], "dictionary_shares": [0, 100]}


@pytest.fixture
def corpus(examples, add_post):
    for number, post in enumerate(examples):
        add_post(post.text, post.spans, covers=post.covers, held_out=number < 3)
        add_post(
            post.text.upper().replace(" ", "  ").replace(".", "!")
        )  # a duplicate that the import would not know for one
        add_post(f"It gave me headache today. Then it gave me wobbles today, on day {number}.")
    add_post(examples[5].text.upper(), examples[5].spans, covers=examples[5].covers)


def leaks(project, examples, monkeypatch):
    """Run an experiment, and return the test posts' own words that reached training in any form."""
    add_terms(project, "SD", [post.text.split()[-1].strip(".") for post in examples], "review")
    leaked, seen = set(), []
    train, split = cells._train, cells.split
    monkeypatch.setattr(cells, "split", lambda *arguments: seen.append(split(*arguments)) or seen[-1])

    def watched(contender, data, *rest):
        texts = [post.text for post in (*data.gold, *data.validation, *data.reviewed)] + list(data.pool.values())
        known = " ".join([*texts, *data.dictionaries.terms["SD"]]).lower()
        own_words = {post.text.split()[-1].strip(".").lower() for post in (*seen[-1].test, *examples[:3])}
        leaked.update(word for word in own_words if word in known)
        return train(contender, data, *rest)

    monkeypatch.setattr(cells, "_train", watched)
    managing.run_experiment(project, design_for(**{**SMALL, "folds": 2, "dictionary_shares": [100]}), print)
    assert len(seen) == 4
    return leaked


def test_no_test_post_duplicate_or_learnt_term_reaches_training(project, corpus, examples, monkeypatch):
    assert leaks(project, examples, monkeypatch) == set()


@pytest.mark.parametrize(
    ("owner", "name", "leak"),
    [
        (splits.Snapshot, "unlabelled", property(lambda snapshot: snapshot.pool)),
        (splits, "wording", str),
        (snapshots, "published_dictionaries", store.project_dictionaries),
    ],
)
def test_the_leak_test_fails_when_a_leak_is_put_in(project, corpus, examples, monkeypatch, owner, name, leak):
    monkeypatch.setattr(owner, name, leak)
    assert leaks(project, examples, monkeypatch)


@pytest.mark.parametrize("contender", ["paper", "default"])
def test_validation_posts_are_not_learnt(examples, no_encoder, contender):
    data = Data(examples[:10], {}, Dictionaries({}), validation=examples[10:])
    model = cells._train(contender, data, design_for(**SMALL), Workspace(), silent)
    known = {word for word in model.weights["word"].names if word.startswith("zz")}
    assert known == {post.text.split()[-1].strip(".") for post in examples[:10]}


def test_workers_in_any_order_give_the_commands_numbers_on_the_snapshot(project, corpus, add_labels, run_jobs, capsys):
    design = design_for(**SMALL, seed=3)
    call_command("experiment", "trial", "--json", *design.options().split())
    printed = json.loads(capsys.readouterr().out)
    experiment = managing.start_experiment(project, design, "manager")
    add_labels(Post.objects.filter(state="open").last(), "model-b", [(0, 2, "SD")])
    for job in Job.objects.filter(status="queued").order_by("-pk"):
        working._opened.cache_clear()  # another process
        run_task(job.pk)
    run_jobs()
    experiment.refresh_from_db()
    assert [cell.scores for cell in managing.finished_cells(experiment)] == printed["cells"]
    assert managing.report_json(experiment)["tables"] == printed["tables"]
    (micro, *_) = [row for row in printed["tables"] if row["measure"] == "micro_f1"]
    assert micro["second"] == pytest.approx(100 * printed["cells"][0]["second"]["micro"]["f1"])


def test_a_cancelled_experiment_resumes_without_redoing_cells(project, corpus, run_jobs, monkeypatch):
    plans = []
    monkeypatch.setattr(working, "run_cell", lambda *given: plans.append(given[2]) or cells.run_cell(*given))
    experiment = managing.start_experiment(project, design_for(**SMALL), "manager")
    run_task(Job.objects.filter(kind="experiment").first().pk)
    managing.cancel_experiment(experiment)
    run_jobs()
    experiment.refresh_from_db()
    assert (managing.standing(experiment).status, experiment.finished_cells) == ("cancelled", 1)
    managing.resume_experiment(experiment, "manager")
    run_task(Job.objects.filter(kind="experiment").first().pk)
    assert managing.run_experiment(project, design_for(**SMALL), print).finished
    assert (Experiment.objects.count(), len(plans), len(set(plans))) == (1, 4, 4)


def test_the_report_and_its_files_say_how_to_repeat_it(corpus, manager, client_of, run_jobs):
    client = client_of(manager)
    assert "Start the experiment" in client.get("/projects/trial/experiments/").text
    pk = client.post("/api/projects/trial/experiments/", {**SMALL, "seed": 7}).json()["id"]
    assert "tables appear here" in client.get(f"/projects/trial/experiments/{pk}/").text
    run_jobs()
    verdict = client.get(f"/api/projects/trial/experiments/{pk}/").json()["verdict"]
    assert "token F1" in verdict
    assert verdict in client.get(f"/projects/trial/experiments/{pk}/").text
    assert client.get(f"/api/projects/trial/experiments/{pk}/cells/").json()["count"] == 4
    for name in ("report.csv", "report.tex", "SYM+SD.svg"):
        content = client.get(f"/projects/trial/experiments/{pk}/files/{name}").getvalue()
        assert b"--seed 7" in content
        assert b"python-crfsuite" in content
        assert name != "report.tex" or all(line.isascii() for line in content.splitlines() if line[:1] != b"%")
    assert ElementTree.fromstring(content).tag.endswith("svg")


def test_too_few_labels_get_a_clear_message(project):
    with pytest.raises(CommandError, match="at least 20 gold posts"):
        call_command("experiment", "trial")


def test_a_worker_does_not_go_on_with_an_erased_post(project, corpus, manager, run_jobs):
    experiment = managing.start_experiment(project, design_for(**SMALL), "manager")
    run_task(Job.objects.filter(kind="experiment").first().pk)
    erase_post(manager, Post.objects.gold().first())
    assert "Erasing a post" in managing.standing(experiment).message
    managing.resume_experiment(experiment, "manager")
    run_jobs()
    experiment.refresh_from_db()
    assert experiment.finished_cells == 1
    assert "has been erased" in managing.standing(experiment).message


def test_the_default_method_is_not_measured_without_its_encoder(corpus, monkeypatch, tmp_path):
    monkeypatch.setenv("MEDLABEL_ENCODER", str(tmp_path))
    with pytest.raises(CommandError, match="could not be loaded"):
        call_command("experiment", "trial", "--second", "default")
    assert Experiment.objects.get().finished_cells == 0


def test_a_class_that_is_switched_off_is_not_scored(project, corpus):
    project.classes = ["SD"]
    experiment = managing.run_experiment(project, design_for(**{**SMALL, "dictionary_shares": [0]}), print)
    assert list(managing.finished_cells(experiment)[0].scores["first"]["f1_by_class"]) == ["SD"]


def test_the_report_warns_of_no_pool_and_of_unlike_workers(project, examples, add_post, run_jobs, monkeypatch):
    for post in examples:
        add_post(post.text, post.spans, covers=post.covers)
    own = iter("abab")
    monkeypatch.setattr(working, "versions", lambda design: next(own))
    call_command("experiment", "trial", "--queue", *design_for(**SMALL).options().split())
    run_jobs()
    about = managing.about(Experiment.objects.get())
    assert about["versions"] == "a; b"
    assert "no unlabelled posts" in about["caution"]
    assert "different versions" in about["caution"]


def test_a_failed_cell_shows_while_the_others_run(project, corpus, monkeypatch):
    experiment = managing.start_experiment(project, design_for(**SMALL), "manager")
    monkeypatch.setattr(working, "run_cell", lambda *given: 1 / 0)
    run_task(Job.objects.filter(kind="experiment").first().pk)
    assert "A cell failed" in managing.standing(experiment).message


def test_a_job_cancelled_as_it_starts_takes_no_cell(project, corpus, run_jobs, monkeypatch):
    experiment, claim = managing.start_experiment(project, design_for(**SMALL), "manager"), working._claim

    def late(*given):
        monkeypatch.setattr(working, "_claim", claim)
        managing.cancel_experiment(experiment)
        managing.resume_experiment(experiment, "manager")
        return claim(*given)

    monkeypatch.setattr(working, "_claim", late)
    run_jobs()
    assert Experiment.objects.get().finished


def test_a_repeated_request_starts_one_experiment_and_the_list_shows_its_state(corpus, manager, client_of):
    client = client_of(manager)
    first, second, other = (client.post("/api/projects/trial/experiments/", {**SMALL, "seed": s}) for s in (0, 0, 1))
    assert first.json()["id"] == second.json()["id"] != other.json()["id"]
    client.post(f"/api/projects/trial/experiments/{other.json()['id']}/cancel/")
    page = client.get("/projects/trial/experiments/").text
    assert page.index(">cancelled<") < page.index(">running<")


def test_an_own_class_is_in_the_report_and_has_a_plot(project, examples, add_post, manager, client_of):
    add_class(project, "WD", "Withdrawal")
    for post in examples:
        add_post(post.text, [(span.start, span.end, "WD") for span in post.spans], covers=["WD"])
    pk = managing.run_experiment(project, design_for(**SMALL), print).pk
    plot = reverse("experiment-file", args=["trial", pk, "WD.svg"])
    assert plot in client_of(manager).get(f"/projects/trial/experiments/{pk}/").text
    assert client_of(manager).get(plot).status_code == 200
