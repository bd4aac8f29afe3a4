import json

import pytest
from django.core.management import CommandError, call_command

from annotate.jobs.queue import cancel_job
from annotate.jobs.work import Work
from annotate.models import Blob, Job, Suggestion
from medlabel.home import project_cache
from medlabel.learning.neural import choices
from medlabel.learning.selftraining.options import Options
from tests import corpus
from training.registry.models import TrainedModel
from training.runs import run as running
from training.runs.start import start_run


def tag(capsys, tmp_path, source, text):
    (tmp_path / "posts.jsonl").write_text(json.dumps({"id": "1", "text": text}))
    capsys.readouterr()
    call_command("tag", str(source), str(tmp_path / "posts.jsonl"))
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("option", [("--tagger", "lstm"), ("--teacher", "bert"), ("--filter", "bert")])
def test_without_the_extra_it_says_how_to_add_it(add_gold, monkeypatch, option):
    monkeypatch.setattr(choices, "has_extra", lambda: False)
    add_gold(3)
    with pytest.raises(CommandError, match=r"pip install '.\[neural\]'"):
        call_command("train", "trial", *option)


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--seeds", "3"], "same CRF"), (["--tagger", "bert", "--teacher", "bert"], "Only the CRF")],
)
def test_options_that_would_do_nothing_are_refused(add_gold, options, message):
    with pytest.raises(CommandError, match=message):
        call_command("train", "trial", *options)


def test_a_neural_tagger_serves_suggestions_tag_and_its_download(
    add_gold, add_post, encoder, train, manager, client_of, capsys, tmp_path
):
    add_gold(4)
    text, spans = corpus.report("blorbex", 9)
    post = add_post(text)
    model = train(tagger="bert-crf", encoder=encoder).trained_model
    assert (model.tagger, model.current) == ("bert-crf", True)
    assert spans[0] in [list(span.mark) for span in Suggestion.objects.get(post=post).spans]
    download = client_of(manager).get(f"/projects/trial/train/models/{model.pk}/file/")
    (tmp_path / "model.medlabel").write_bytes(b"".join(download.streaming_content))
    for source in ("trial", tmp_path / "model.medlabel"):
        assert spans[0] in tag(capsys, tmp_path, source, text)["label"]


def test_a_teacher_is_trained_once_and_the_crf_serves(add_gold, pool, encoder, train, monkeypatch):
    add_gold(4)
    teachers, trained = [], []
    run_round, train_network = running.run_round, running.train_network
    monkeypatch.setattr(running, "run_round", lambda *given: teachers.append(given[-1].kind) or run_round(*given))
    monkeypatch.setattr(running, "train_network", lambda *given: trained.append(1) or train_network(*given))
    model = train(teacher="lstm", encoder=encoder, rounds=2).trained_model
    assert (teachers, trained, model.tagger, Blob.objects.filter(reader=None).count()) == (
        ["lstm", "lstm"],
        [1],
        "crf",
        1,
    )


def test_the_bert_filter_answers_and_later_runs_keep_it(project, add_post, encoder, train, capsys, tmp_path):
    for day in range(8):
        add_post(f"Awful nausea on day {day}", side_effect=True)
        add_post(f"We went shopping on day {day}", side_effect=False)
    first = train(filter="bert", encoder=encoder).trained_model
    assert (train().trained_model.filter, first.filter) == ("bert", "bert")
    said = [tag(capsys, tmp_path, "trial", text)["side_effect"] for text in ("Awful nausea", "We went shopping")]
    assert said == [1, 0]


def test_cancelling_stops_the_training_and_leaves_no_model(project, add_gold, encoder, run_jobs, monkeypatch):
    add_gold(4)
    job, progress, steps = start_run(project, Options(tagger="bert", encoder=encoder), "manager"), Work.progress, []

    def cancel_in_training(work, share, message=""):
        if message == "Training the bert tagger":
            steps.append(share)
            work._written = 0.0
            if len(steps) == 3:
                cancel_job(job)
        progress(work, share, message)

    monkeypatch.setattr(Work, "progress", cancel_in_training)
    run_jobs()
    assert (Job.objects.get(pk=job.pk).status, len(steps)) == ("cancelled", 3)
    assert not TrainedModel.objects.exists() and not Blob.objects.exists()


def test_the_code_command_can_use_the_fine_tuned_classifier(project, encoder, capsys, tmp_path):
    rows = [
        {"text": "cannot sleep", "code": "1", "name": "Insomnia"},
        {"text": "skin rash", "code": "2", "name": "Rash"},
    ]
    (tmp_path / "concepts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (tmp_path / "phrases.txt").write_text("poor sleep\nan itchy rash\n")
    call_command("vocabulary", "trial", str(tmp_path / "concepts.jsonl"))
    capsys.readouterr()
    call_command("code", "trial", str(tmp_path / "phrases.txt"), "--coder", "bert", "--encoder", encoder)
    assert [json.loads(line)["name"] for line in capsys.readouterr().out.splitlines()] == ["Insomnia", "Rash"]
    assert len(list(project_cache(project.pk).glob("coder-*.zip"))) == 1
