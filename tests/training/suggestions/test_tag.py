import json

import pytest
from django.core.management import CommandError, call_command

from annotate.models import Post, Project
from tests import corpus

TEXT, SPANS = corpus.report("snarfles", "😩")


@pytest.fixture
def tag(tmp_path, capsys):
    def tag(source, content=None, name="posts.jsonl"):
        (tmp_path / name).write_text(json.dumps({"id": "007", "text": TEXT}) if content is None else content)
        capsys.readouterr()
        call_command("tag", str(source), str(tmp_path / name))
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return tag


def effects(post):
    return [span for span in post["label"] if span[2] == "SD"]


def test_tag_prints_a_models_labels_and_stores_nothing(trained, tag):
    posts = Post.objects.count()
    (post,) = tag("trial")
    assert (post["id"], post["text"], post["origin"], effects(post)) == ("007", TEXT, "model", SPANS)
    assert Post.objects.count() == posts


def test_dictionaries_tag_the_active_classes_that_no_gold_covers(trained, tag):
    Project.objects.update(classes=["SD", "D"])
    assert tag("trial", "id;text\n1;Zoloft 50 mg\n", "posts.csv")[0]["label"] == [[0, 6, "D"]]


def test_a_post_with_no_id_gets_the_one_that_import_gives_it(trained, tag, tmp_path):
    (post,) = tag("trial", TEXT, "posts.txt")
    call_command("import", "trial", tmp_path / "posts.txt")
    assert post["id"] == Post.objects.get(text=TEXT).key


def test_a_downloaded_model_tags_with_no_project(add_gold, train, manager, client_of, tag, tmp_path, monkeypatch):
    monkeypatch.setattr("annotate.blobs.CHUNK_BYTES", 50_000)
    add_gold(20)
    response = client_of(manager).get(f"/api/projects/trial/models/{train().trained_model.pk}/file/")
    (tmp_path / "trial.medlabel").write_bytes(b"".join(response.streaming_content))
    expected = tag("trial")[0]["label"]
    Project.objects.all().delete()
    assert tag(tmp_path / "trial.medlabel")[0]["label"] == expected


def test_tag_says_what_is_wrong(project, tag, tmp_path, add_gold, train):
    (tmp_path / "broken.medlabel").write_bytes(b"not a zip")
    for source, message in [
        ("other", "no project"),
        ("gone.medlabel", "no model file"),
        (tmp_path / "broken.medlabel", "not a medlabel model"),
    ]:
        with pytest.raises(CommandError, match=message):
            tag(source)
    add_gold(3)
    train()
    with pytest.raises(CommandError, match="no posts in"):
        tag("trial", "")


def test_the_api_tags_a_batch_in_one_call(manager, client_of, add_gold, train, monkeypatch):
    client, body = client_of(manager), {"texts": [TEXT, ""]}
    add_gold(20)
    train()
    assert list(map(effects, client.post("/api/projects/trial/tag/", body).json()["posts"])) == [SPANS, []]
    assert client.post("/api/projects/trial/tag/", {"texts": [""] * 10_001}).status_code == 400


SAID = "Zoloft gave me a terrible headache."


def test_tag_gives_spans_and_statements_before_any_training(manager, client_of, tag):
    (printed,) = tag("trial", SAID, "posts.txt")
    (answered,) = client_of(manager).post("/api/projects/trial/tag/", {"texts": [SAID]}).json()["posts"]
    for post in printed, answered:
        (statement,) = post["statements"]
        assert (post["label"][0], statement["drug"], statement["kind"]) == ([0, 6, "D"], "sertraline", "side_effect")
        assert "headache" in SAID[statement["start"] : statement["end"]]


def test_the_api_can_tag_spans_alone_with_no_reader(manager, client_of, monkeypatch):
    monkeypatch.setattr(
        "training.suggestions.project_model.open_reader", lambda *given: pytest.fail("It loaded the reader.")
    )
    body = {"texts": [SAID], "statements": False}
    (post,) = client_of(manager).post("/api/projects/trial/tag/", body).json()["posts"]
    assert (post["label"][0], "statements" in post) == ([0, 6, "D"], False)


def test_offsets_refer_to_the_text_that_is_printed(project, tag):
    (post,) = tag("trial", "text\nMum &amp; I take Zoloft\n", "posts.csv")
    assert "Zoloft" in [post["text"][start:end] for start, end, _ in post["label"]]


def test_the_api_withholds_labels_from_a_text_that_is_being_labelled_blind(manager, client_of, add_post, add_labels):
    blind = add_post(SAID, double=True)

    def labelled():
        answer = client_of(manager).post("/api/projects/trial/tag/", {"texts": [SAID, f"{SAID} ", "Zoloft"]})
        return [bool(post["label"] or post["statements"]) for post in answer.json()["posts"]]

    assert labelled() == [False, False, True]
    add_labels(blind, "manager", [])
    assert labelled() == [True, True, True]


def test_tag_reads_a_retweet_and_says_that_it_is_one(project, tag):
    (post,) = tag("trial", f"RT @someone: {SAID}", "posts.txt")
    assert (post["secondhand"], len(post["statements"])) == ("retweet", 1)
