import csv
import io
import json
import zipfile
from dataclasses import replace
from functools import partial

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from annotate.exports.export import export
from annotate.gold import refresh_gold
from annotate.imports.pipeline import import_paths
from annotate.models import Annotation, Post, Project, Role, StatementCheck, Suggestion
from annotate.posts.batches import id_batches
from annotate.projects.classes import add_class
from medlabel.errors import UserError
from medlabel.formats.writers import WRITERS
from medlabel.text.spans import Span
from medlabel.text.statements import Statement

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
    said = {"project": project, "spans": [Span(0, 4, "SD", "model", "", 0.9)], "model": "run-1"}
    Suggestion.objects.update_or_create(said, post=post)
    (row,) = lines(content(project, "jsonl", "model"))
    assert (row["label"], row["origin"], row["annotator"]) == ([[0, 4, "SD"]], "model", "run-1")
    assert "side_effect" not in row


def test_spans_carry_their_phrases_concept(project, add_post):
    add_post("nausea", [(0, 6, "SD")])
    (row,) = lines(content(project, "jsonl"))
    assert (row["concepts"][0][3].lower(), row["guessed_codes"]) == ("nausea", [0])


@pytest.mark.parametrize("bounds", [(2, 1000), (1000, 2)], ids=["posts", "characters"])
def test_batches_hold_no_post_of_another_project(project, add_post, monkeypatch, bounds):
    monkeypatch.setattr("annotate.exports.export.id_batches", lambda posts, most: id_batches(posts, *bounds))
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


def rows_of(project, kind, labels="gold"):
    return list(csv.DictReader(io.StringIO(content(project, kind, labels).decode("utf-8-sig"), newline="")))


def test_gold_says_which_posts_were_adjudicated(project, posts):
    assert {row["id"]: row["adjudicated"] for row in rows_of(project, "csv")} == {
        "agreed": "",
        "settled": "1",
        "empty": "",
    }


TEXT = "Zoloft gave me a rash, an itch and gout"
RASHY, ITCHY, GOUTY = (Statement(*at, "sertraline", "side_effect", 0, 6) for at in ((17, 21), (26, 30), (35, 39)))


@pytest.mark.parametrize("kind", ["jsonl", "statements", "brat"])
def test_statements_alone_move_to_another_project_as_they_are(project, add_post, tmp_path, kind):
    post = add_post(TEXT, [], covers=[])
    Annotation.objects.update(statements=[replace(RASHY, who="other", stopped=True)])
    refresh_gold([post.pk])
    path = tmp_path / f"out{WRITERS[kind].suffix}"
    path.write_bytes(content(project, kind))
    other = Project.objects.create(slug="other")
    import_paths(other, "posts", [path], {})
    assert list(other.posts.values_list("gold_covers", "gold_statements")) == [
        ([], [replace(RASHY, who="other", stopped=True, origin="imported")])
    ]
    assert rows_of(project, "csv") == []


@pytest.fixture
def checked_post(project, add_post, monkeypatch):
    """The model read three statements. One is doubtful, and people rejected one and changed one."""
    monkeypatch.setattr("annotate.exports.export.refresh_suggestions", lambda *_, **__: None)
    post = add_post(TEXT)
    doubtful = replace(RASHY, start=7, end=11, confidence=0.01)
    read = [replace(each, origin="model") for each in (doubtful, RASHY, ITCHY, GOUTY)]
    Suggestion.objects.create(project=project, post=post, statements=read, model="run-1")
    check = partial(StatementCheck.objects.create, project=project, post=post, by="curator")
    check(seen=ITCHY, right=None)
    check(seen=GOUTY, right=replace(GOUTY, kind="worsened"))
    check(seen=RASHY, right=None, undone_by="curator")
    return post


def test_the_models_statements_are_those_that_count_with_the_checks_over_them(project, checked_post):
    assert [(row["words"], row["kind"], row["checked"]) for row in rows_of(project, "statements", "model")] == [
        ("rash", "side_effect", ""),
        ("gout", "worsened", "1"),
    ]


def test_standing_checks_are_exported(project, checked_post):
    assert [(r["decision"], r["by"], r["seen_words"], r["right_kind"]) for r in rows_of(project, "checks")] == [
        ("rejected", "curator", "itch", ""),
        ("changed", "curator", "gout", "worsened"),
    ]
    assert [check["decision"] for check in lines(content(project, "jsonl"))[0]["checks"]] == ["rejected", "changed"]


def test_a_blind_posts_checks_stay_hidden(project, checked_post, join):
    Post.objects.update(double=True)
    assert "checks" not in json.loads(b"".join(export(project, "jsonl", "gold", join("other", Role.CURATOR)).chunks))


def test_the_tools_configurations_list_a_projects_own_class(project, posts, manager, client_of):
    add_class(project, "WD", "Withdrawal")
    project.refresh_from_db()
    assert "\nWD\n" in zipfile.ZipFile(io.BytesIO(content(project, "brat"))).read("annotation.conf").decode()
    assert 'value="WD"' in client_of(manager).get("/projects/trial/export/").text


def test_too_many_files_in_one_upload_names_the_limit(manager, client_of, settings):
    settings.DATA_UPLOAD_MAX_NUMBER_FILES = 2
    files = [SimpleUploadedFile(f"{n}.txt", b"rash") for n in range(3)]
    for url in ("/api/projects/trial/imports/", "/projects/trial/imports/"):
        reply = client_of(manager).post(url, {"files": files}, format="multipart")
        assert (reply.status_code, "up to 2 files" in reply.text) == (400, True)
