import csv
import io
import json

import pytest
from django.core.management import CommandError, call_command

from annotate.exports.export import export
from annotate.imports.pipeline import import_paths
from annotate.models import Annotation, Post, Project, Role, Suggestion
from medlabel.errors import UserError
from medlabel.formats.writers import WRITERS
from medlabel.text.spans import Span

RASH = [(0, 4, "SD")]
LOSSLESS = ["csv", "jsonl", "brat", "doccano", "label-studio"]


def content(project, kind, labels="gold"):
    return b"".join(export(project, kind, labels).chunks)


def lines(data):
    return [json.loads(line) for line in data.splitlines()]


@pytest.fixture
def posts(project, add_post, add_labels):
    """One post in each state."""
    add_labels(add_post('rash, "foggy",\r\nsick', RASH, key="agreed", covers=["SD"]), "model-b", RASH, ["SD"])
    add_labels(add_post("rash two", RASH, key="disputed"), "model-b", [])
    settled = add_labels(add_post("rash three", RASH, key="settled"), "model-b", [])
    add_labels(settled, "curator", [(0, 4, "SYM")], adjudicated=True)
    add_post("=1+1", [], key="empty")
    for status in ("skipped", "draft"):
        post = add_post(status, key=status)
        Annotation.objects.create(
            project=project, post=post, annotator="model-a", status=status, draft=[Span(*RASH[0])]
        )
    add_post("untouched", key="untouched")


def test_jsonl_holds_every_post_and_only_gold_has_labels(project, posts):
    assert {row["id"]: row.get("label") for row in lines(content(project, "jsonl"))} == {
        "agreed": [[0, 4, "SD"]], "disputed": None, "settled": [[0, 4, "SYM"]], "empty": [],
        "skipped": None, "draft": None, "untouched": None,
    }  # fmt: skip


def test_csv_has_a_row_for_each_span_and_one_for_an_empty_post(project, posts):
    rows = list(csv.DictReader(io.StringIO(content(project, "csv").decode("utf-8-sig"), newline="")))
    assert [[row[key] for key in ("id", "start", "end", "label", "annotator", "origin")] for row in rows] == [
        ["agreed", "0", "4", "SD", "model-a + model-b", "drawn"],
        ["settled", "0", "4", "SYM", "curator", "drawn"],
        ["empty", "", "", "", "model-a", ""],
    ]
    assert rows[2]["text"] == "'=1+1"


def test_conll_holds_only_finished_posts(project, posts):
    data = content(project, "conll").decode()
    assert "=\tO\n" in data and not any(word in data for word in ("two", "skipped", "draft", "untouched"))


@pytest.mark.parametrize("kind", LOSSLESS)
def test_everyones_labels_move_to_another_project_as_they_are(project, posts, tmp_path, kind):
    def state(project):
        done = Annotation.objects.filter(project=project, status="done").order_by("post__key", "annotator")
        fields = ("post__key", "post__text", "post__state", "annotator", "adjudicated", "covers")
        return list(done.values_list(*fields)), [[span.mark for span in a.spans] for a in done]

    path = tmp_path / f"out{WRITERS[kind].suffix}"
    path.write_bytes(content(project, kind, "all"))
    other = Project.objects.create(slug="other")
    import_paths(other, "posts", [path], {})
    assert state(other) == state(project)


@pytest.mark.parametrize("kind", LOSSLESS)
@pytest.mark.parametrize("labels", ["gold", "all"])
def test_a_projects_own_export_adds_nothing_to_it(project, posts, tmp_path, kind, labels):
    path = tmp_path / f"out{WRITERS[kind].suffix}"
    path.write_bytes(content(project, kind, labels))
    report = import_paths(project, "posts", [path], {})
    assert (report["added"], report["annotations"]) == (0, 0)


def test_the_models_labels_say_so(project, add_post):
    post = add_post("rash", [], side_effect=True)
    with pytest.raises(UserError, match="Train one first"):
        export(project, "csv", "model")
    Suggestion.objects.create(project=project, post=post, spans=[Span(0, 4, "SD", "model", "", 0.9)], model="run-1")
    (row,) = lines(content(project, "jsonl", "model"))
    assert (row["label"], row["origin"], row["annotator"]) == ([[0, 4, "SD"]], "model", "run-1")
    assert "side_effect" not in row


def test_spans_carry_their_phrases_concept(project, add_post):
    add_post("nausea", [(0, 6, "SD")])
    (row,) = lines(content(project, "jsonl"))
    assert (row["concepts"][0][3].lower(), row["guessed_codes"]) == ("nausea", [0])


def test_batches_hold_no_post_of_another_project(project, add_post, monkeypatch):
    monkeypatch.setattr("annotate.exports.export._BATCH", 2)
    other = Project.objects.create(slug="other")
    for number in range(5):
        add_post(str(number))
        Post.objects.bulk_create([Post(project=other, key="x", text="secret", digest=number)] * (number % 2 == 0))
    assert [row["text"] for row in lines(content(project, "jsonl"))] == list("01234")


@pytest.mark.parametrize("url", ["/api/projects/trial/export/", "/projects/trial/export/file/"])
@pytest.mark.parametrize("labels", ["gold", "all", "model"])
def test_a_curator_gets_no_labels_of_a_post_that_they_may_label_blind(project, add_post, join, client_of, url, labels):
    for post in add_post("rash", RASH, double=True), add_post("itch", RASH):
        Suggestion.objects.create(project=project, post=post, spans=[Span(*RASH[0])])
    reply = client_of(join("curator", Role.CURATOR)).get(url, {"format": "jsonl", "labels": labels})
    assert [(row["text"], "label" in row) for row in lines(reply.getvalue())] == [("rash", False), ("itch", True)]


@pytest.mark.parametrize(
    "url", ["/api/projects/trial/export/", "/projects/trial/export/", "/projects/trial/export/file/"]
)
def test_annotators_cannot_export(join, client_of, url):
    assert client_of(join("annotator")).get(url).status_code == 403


def test_the_page_says_what_each_format_lacks(posts, manager, client_of):
    page = client_of(manager).get("/projects/trial/export/").text
    assert page.count("It cannot hold") == len(WRITERS) and "3 posts" in page


def test_the_command_writes_a_whole_file_or_leaves_the_old_one(project, posts, tmp_path, monkeypatch):
    path = tmp_path / "out.csv"
    call_command("export", "trial", "--format", "CSV", "-o", path)
    assert path.read_bytes() == content(project, "csv")

    def fail(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("annotate.exports.export.with_codes", fail)
    with pytest.raises(CommandError, match="No space"):
        call_command("export", "trial", "--format", "jsonl", "-o", path)
    assert [file.read_bytes()[3:6] for file in tmp_path.iterdir()] == [b"id,"]
