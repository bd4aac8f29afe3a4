import json

import pytest
from django.core.management import call_command

from annotate.blobs import read_blob
from medlabel.errors import UserError
from medlabel.learning import model_file
from medlabel.learning.model import Model
from medlabel.learning.selftraining.options import Options
from training.runs.start import run_now

NAUSEA = "It gave me nausea.", [(11, 17, "SD")]
RUN_ON = "zorbles and " * 4166

PROJECTS = {
    "one post": [NAUSEA],
    "one word": [("nausea", [(0, 6, "SD")]), ("nausea!", None)],
    "no words in the pool": [NAUSEA, ("…", None), ("\u200b", None), ("😀\n\n😀", None)],
    "a span inside a word": [("headaches", [(0, 4, "SD")]), ("my headaches", None)],
    "a span of no token": [("bad \n pain", [(4, 5, "SD")]), ("bad pain", None)],
    "the longest posts": [NAUSEA, (RUN_ON, None), ("x" * 50_000, None)],
}


@pytest.mark.parametrize("method", ["default", "paper"])
@pytest.mark.parametrize("posts", PROJECTS.values(), ids=PROJECTS)
def test_an_odd_project_trains_and_tags(project, add_post, manager, client_of, posts, method, tmp_path, capsys):
    for text, spans in posts:
        add_post(text, spans, covers=["SD"])
    run = run_now(project, Options(method, rounds=2), lambda message: None)
    for page in (f"train/runs/{run.pk}/", f"train/models/{run.trained_model.pk}/", "review/", "review/sentences/"):
        assert client_of(manager).get(f"/projects/trial/{page}").status_code == 200
    texts = ["", *(text for text, _ in posts)]
    (tmp_path / "posts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    call_command("tag", "trial", str(tmp_path / "posts.jsonl"))
    assert [json.loads(line)["text"] for line in capsys.readouterr().out.splitlines()] == texts


def test_a_filter_is_refused_before_a_network_is_trained(add_gold, train, monkeypatch):
    monkeypatch.setattr("training.runs.run.require_extra", lambda what: None)
    monkeypatch.setattr("training.runs.run.train_network", lambda *arguments: pytest.fail("It would be lost."))
    add_gold(8)
    with pytest.raises(UserError, match="needs 5 posts"):
        train(tagger="bert", filter="svm")


def test_a_filter_that_cannot_load_points_to_tagging_without_it(add_gold, train):
    add_gold(8)
    predictor = Model(model_file.with_part(read_blob(train().trained_model.file_id), "filter", {"empty": b""}))
    with pytest.raises(UserError, match="--no-filter"):
        predictor.side_effects([NAUSEA[0]])
