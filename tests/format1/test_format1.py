"""What the first release stored opens whole. That release made files.tar.xz, as make.py says: never remake it."""

import json
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest

import medlabel
from tests.services import program
from tests.site import ON_POSTGRESQL, Site

# These answers are derived afresh, by a reader and dictionaries that change, so only their keys must stay.
DERIVED = ("findings/", "dictionaries/", "agreement/", "jobs/", "concepts/", "review/phrases/", "vocabulary/")
# So are these values: links, counts by date, a job's own result, an experiment's wording, and guessed concepts.
WORKED_OUT = {"next", "previous", "done_last_7_days", "result", "verdict", "concepts", "guessed_codes"}
STORED = ("findings/serious-events/", "dictionaries/terms/")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("format1")
    with tarfile.open(Path(__file__).with_name("files.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="module", params=["data folder", "backup"])
def opened(request, files, tmp_path_factory):
    """A site on the old files, and what the first release answered there."""
    site, recorded = Site(tmp_path_factory.mktemp("site") / "home"), "sqlite.json"
    if request.param == "backup":
        site.run("restore", files / "backup.medlabel")
    elif ON_POSTGRESQL:
        load = [program("psql"), "-q", "-1", "-v", "ON_ERROR_STOP=1", "-f", files / "postgresql.sql", site.postgres.url]
        subprocess.run(load, check=True, stdout=subprocess.DEVNULL)
        recorded = "postgresql.json"
    else:
        site.home.mkdir()
        shutil.copy(files / "medlabel.sqlite3", site.home)
    site.recorded = json.loads((files / recorded).read_text())
    site.run("findings", "demo")
    site.start("--no-worker")
    client = site.client()
    client.headers["Authorization"] = f"Token {site.recorded['token']}"
    site.get = lambda path: client.get(f"{site.url}/api/projects/demo/{path.strip('.')}").json()
    yield site
    site.stop()


def missing(old, new, values, at=""):
    """Yield each place at which `new` lacks a key of `old`, or with `values` differs from it."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - WORKED_OUT:
            yield from missing(old[key], new[key], values, f"{at}.{key}") if key in new else [f"{at}.{key}"]
    elif isinstance(old, list) and isinstance(new, list) and (not values or len(old) == len(new)):
        for index, pair in enumerate(zip(old, new, strict=False)):
            yield from missing(*pair, values, f"{at}[{index}]")
    elif values and old != new:
        yield f"{at}: {old!r:.200} became {new!r:.200}"


def test_the_api_answers_the_old_token_with_all_that_it_held(opened):
    assert not [
        place
        for path, old in opened.recorded["answers"].items()
        for place in missing(old, opened.get(path), path.startswith(STORED) or not path.startswith(DERIVED), path)
    ]


def test_everyones_labels_export_as_they_did(opened):
    exported = opened.run("export", "demo", "--format", "jsonl", "--labels", "all").splitlines()
    assert not list(missing(opened.recorded["export"], [json.loads(line) for line in exported], values=True))


def test_phrase_decisions_still_hold(opened):
    path = "review/phrases/?decided=true"
    old, new = (
        {(each["phrase"], each["decision"], each["decided_by"]) for each in answer["results"]}
        for answer in (opened.recorded["answers"][path], opened.get(path))
    )
    assert len(old) == 2
    assert new == old


def test_corrections_still_hold(opened):
    def said(correction, kind):
        posts = opened.get(f"findings/sentences/?kind={kind}&page_size=1000")["results"]
        statements = [each for post in posts if post["id"] == correction["post"] for each in post["statements"]]
        return [each for each in statements if each["start"] == correction["seen"]["start"]]

    rejected, benefit, moved, unlinked, recoded, dose = opened.recorded["corrections"]
    assert (said(rejected, "side_effect"), said(dose, "dose")) == ([], [])
    assert [each["drug"] for each in said(benefit, "benefit")] == [benefit["seen"]["drug"]]
    assert [each["drug"] for each in said(moved, "side_effect")] == ["amantadine"]
    assert unlinked["seen"]["drug"] not in [each["drug"] for each in said(unlinked, "side_effect")]
    assert [(each["drug"], each["code"]) for each in said(recoded, "side_effect")] == [(recoded["seen"]["drug"], "X4")]


def test_the_old_password_signs_in_and_the_pages_open(opened):
    browser = opened.client()
    form = {"username": "model-c", "password": "correct horse battery"}
    form["csrfmiddlewaretoken"] = browser.get(f"{opened.url}/login/").cookies["csrftoken"]
    browser.post(f"{opened.url}/login/", form)
    pages = "label/ label/3/history/ agreement/ imports/1/ train/models/4/ review/ findings/ experiments/1/"
    for page in ["", *pages.split()]:
        assert browser.get(f"{opened.url}/projects/demo/{page}", allow_redirects=False).status_code == 200, page


@pytest.mark.parametrize("name", ["default", "paper"])
def test_an_old_model_file_gives_the_same_spans(files, tmp_path, name):
    tagged = Site(tmp_path / "home", team=False).run("tag", files / f"{name}.medlabel", files / "texts.jsonl")
    old, new = (
        [json.loads(line) for line in text.splitlines()] for text in ((files / f"{name}.jsonl").read_text(), tagged)
    )
    assert not list(missing(old, new, values=True))


def test_an_old_neural_model_file_gives_the_same_spans():
    pytest.importorskip("torch")
    here = Path(__file__).parent
    old = [json.loads(line) for line in (here / "neural.jsonl").read_text().splitlines()]
    new = medlabel.load(here / "neural.medlabel").tag([post["text"] for post in old])
    assert [[list(span.mark) for span in post.spans] for post in new] == [post["label"] for post in old]
