"""Nothing of an erased post or project stays in any table or file."""

import gzip
import io
import zipfile
import zlib
from contextlib import suppress

import pytest
from django.apps import apps
from django.core.files.base import ContentFile

from annotate.concepts.phrases import recode_phrase
from annotate.dictionaries.changes import add_terms
from annotate.imports.pipeline import receive, start
from annotate.models import Blob, Concept, Import, Job, Post, Project
from annotate.models.projects import Erasure
from annotate.traces import drop_caches
from medlabel.home import home, project_cache
from tests import corpus
from tests.site import Site, wait_for

WORD = "xylozymurgy"
TEXT, SPANS = corpus.report(WORD, 7)
ROWS = [{"id": "secret", "text": TEXT, "label": SPANS}, {"id": "copy", "text": TEXT + " "}]


def holds_word(data):
    if zipfile.is_zipfile(io.BytesIO(data)):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(io.BytesIO(data)) as archive:
            return any(holds_word(archive.read(name)) for name in archive.namelist())
    for unpack in (gzip.decompress, zlib.decompress):
        with suppress(OSError, zlib.error):
            data = unpack(data)
    return WORD.encode() in data


def tables_with_word():
    return {
        model._meta.label
        for model in apps.get_models()
        for row in model._base_manager.values_list()
        if any(holds_word(bytes(it) if isinstance(it, bytes | memoryview) else str(it).encode()) for it in row)
    }


def files_with_word(folder):
    return [path.name for path in folder.rglob("*") if path.is_file() and holds_word(path.read_bytes())]


@pytest.mark.parametrize("whole_project", [False, True])
def test_no_table_or_cache_keeps_an_erased_word(fill, manager, client_of, run_jobs, whole_project):
    post = fill(*ROWS)["post"]
    add_terms(manager.project, "SD", [WORD], by="manager"), recode_phrase(manager.project, WORD, "Rash", "manager")
    Concept.objects.create(project=manager.project, code="X1", name=WORD)  # as the first release named it
    assert {"annotate.Post", "annotate.BlobChunk"} <= tables_with_word()
    path, confirm = ("erase/", "trial") if whole_project else (f"posts/{post}/erase/", str(post))
    assert client_of(manager).post(f"/api/projects/trial/{path}", {"confirm": confirm}).status_code == 204
    run_jobs()
    assert (tables_with_word(), files_with_word(home())) == (set(), [])
    assert Post.objects.count() == (0 if whole_project else len(corpus.rows(30)))


def test_erasing_needs_the_confirmation(manager, add_post, client_of):
    post, client = add_post(TEXT), client_of(manager)
    assert client.get(f"/projects/trial/posts/{post.pk}/erase/").status_code == 200
    for path in ("erase/", f"posts/{post.pk}/erase/"):
        assert client.post(f"/api/projects/trial/{path}", {"confirm": "yes"}).status_code == 400
    assert Post.objects.exists()


def test_a_running_job_can_write_nothing_after_an_erasure(project, manager, add_post, client_of):
    job, post = Job.objects.create(project=project, kind="run", status="running"), add_post(TEXT)
    client_of(manager).post(f"/projects/trial/posts/{post.pk}/erase/")
    assert Job.objects.get(pk=job.pk).cancelling


def test_another_machine_drops_its_cache_once(project):
    other = Project.objects.create(slug="other", name="Other")
    erased, kept = (project_cache(each.pk) / "words" for each in (project, other))
    erased.touch(), kept.touch()
    Erasure.objects.create(project_id=project.pk, by="manager")
    drop_caches()
    assert (erased.exists(), kept.exists()) == (False, True)
    (project_cache(project.pk) / "words").touch()
    drop_caches()
    assert erased.exists()


def test_the_database_file_and_its_log_keep_no_byte(tmp_path):
    site = Site(tmp_path / "home", team=False).start("--no-worker")
    try:
        site.run("import", "trial", site.file("posts", [*ROWS, *corpus.rows(500)]))
        client, api = site.client("ann", "trial"), f"{site.url}/api/projects/trial"
        post = client.get(f"{api}/posts/", params={"q": WORD}).json()["results"][0]["id"]
        client.put(f"{api}/posts/{post}/annotation/", json={"version": 0, "status": "done", "spans": []})
        assert files_with_word(site.home)
        client.post(f"{api}/posts/{post}/erase/", json={"confirm": str(post)}).raise_for_status()
        assert files_with_word(site.home) == []
        assert not [path for path in [site.home, *site.home.rglob("*")] if path.stat().st_mode & 0o077]
    finally:
        site.stop()
    assert WORD not in site.log.read_text()


def test_the_page_names_what_goes_and_what_stays(project, manager, add_post, client_of):
    post, text = add_post("My jelly legs gave way, and my cotton mouth is back."), "My jelly legs gave way"
    add_post(post.text.upper() + "\n", key="shouted"), add_post(f"> {post.text}\n\nSame here", key="reply")
    add_post(text, key="short")
    lone = add_post("A wobbly chin and jelly legs")
    add_terms(project, "SD", ["wobbly chin", "jelly legs"], by="manager")
    plans = [client_of(manager).get(f"/api/projects/trial/posts/{each.pk}/erase/").json() for each in (post, lone)]
    assert [[other["key"] for other in plans[0][name]] for name in ("copies", "quoting")] == [["shouted"], ["reply"]]
    assert [plan["phrases"] for plan in plans] == [[], ["wobbly chin"]]
    assert "wobbly chin</li>" in client_of(manager).get(f"/projects/trial/posts/{lone.pk}/erase/").text


@pytest.mark.parametrize("queued", [False, True])
def test_only_uploads_that_hold_the_post_go(manager, add_post, client_of, run_jobs, queued):
    post, packed = add_post(f"XXXXXXX {TEXT}"), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.txt", f"@jo_lee {TEXT}")
    for file in (ContentFile(packed.getvalue(), "holds.zip"), ContentFile(b"All fine today", "other.txt")):
        record = receive(manager, "posts", [file], {})
        if queued:
            start(manager, record)
    client_of(manager).post(f"/projects/trial/posts/{post.pk}/erase/")
    assert list(Blob.objects.values_list("name", flat=True)) == ["other.txt"]
    run_jobs()
    assert Import.objects.get(name="other.txt").status == ("done" if queued else "previewed")


def test_no_file_keeps_what_an_import_masked_or_a_column_that_was_dropped(tmp_path):
    site = Site(tmp_path / "home", team=False).start()
    try:
        client, api = site.client("ann", "trial"), f"{site.url}/api/projects/trial"

        def load(rows, **options):
            files = {"files": site.file("posts", rows).open("rb")}
            url = f"{api}/imports/{client.post(f'{api}/imports/', options, files=files).json()['id']}/"
            wait_for(lambda: client.get(url).json()["status"] == "done" and not site.sql("SELECT 1 FROM annotate_blob"))

        secret = {"text": f"Write to {WORD}@example.org about my rash", "author": WORD, "mrn": WORD}
        load([secret]), load([*corpus.rows(300), secret, {**secret, "label": [[0, 999, "SD"]]}], skip_bad_rows=True)
        wait_for(lambda: not files_with_word(site.home), seconds=20)
        load([secret], keep="mrn")
        assert files_with_word(site.home)
        client.delete(f"{api}/columns/?name=mrn").raise_for_status()
        wait_for(lambda: not files_with_word(site.home), seconds=40)
    finally:
        site.stop()
    assert WORD not in site.log.read_text()
