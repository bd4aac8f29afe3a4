"""demo.medlabel is the first release's demo after `train`, `findings` and `experiment`. Never make it again."""

import json
import threading
import zipfile
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from annotate.blobs import read_blob, write_blob
from annotate.jobs import queue
from annotate.models import Annotation, Blob, BlobChunk, Job, Member, Post, Project
from medlabel.errors import UserError
from medlabel.learning.model import load_tagger
from medlabel.site.backup.archive import APPS, MANIFEST, tables
from medlabel.site.backup.restore import restore_backup
from medlabel.site.backup.write import write_backup
from tests import corpus
from tests.site import Site, wait_for
from training.jobs import LANGUAGE_MODEL
from training.registry.models import TrainedModel

DEMO = Path(__file__).with_name("demo.medlabel")

pytestmark = pytest.mark.django_db(transaction=True)


def everything():
    return {label: list(model._base_manager.order_by("pk").values()) for label, model in tables(apps).items()}


def entries(path):
    with zipfile.ZipFile(path) as archive:
        return {name: [json.loads(line) for line in archive.open(name)] for name in archive.namelist()}


def rewritten(path, change):
    content = entries(path)
    change(content)
    with zipfile.ZipFile(path, "w") as archive:
        for name, rows in content.items():
            archive.writestr(name, "\n".join(map(json.dumps, rows)))
    return path


@pytest.fixture
def backup(tmp_path):
    """Back up, then empty the database."""

    def backup():
        write_backup(tmp_path / "site.medlabel")
        call_command("flush", interactive=False)
        return tmp_path / "site.medlabel"

    return backup


def test_every_row_comes_back_and_new_ones_get_new_ids(fill, backup):
    fill({"text": "😩 one\r\ntwo", "date": "2024-02-29", "ward": "7"})
    before = everything()
    restore_backup(backup())
    assert everything() == before
    assert Project.objects.create(slug="new").pk > before["annotate.project"][-1]["id"]


def test_the_demo_of_the_first_release_opens(client_of, run_jobs, no_encoder):
    restore_backup(DEMO)
    member = Member.objects.create(project=Project.objects.get(), user=User.objects.create_user("ann"), role=3)
    client = client_of(member)
    assert (Post.objects.count(), Annotation.objects.filter(annotator="model-b").exists()) == (210, True)
    for page in ("", "label/", "posts/", "agreement/", "train/models/1/", "review/", "findings/", "experiments/2/"):
        assert client.get(f"/projects/demo/{page}").status_code == 200
    run_jobs()  # the first visit has started the findings
    assert "pramipexole" in client.get("/projects/demo/findings/").text
    (spans,) = load_tagger(read_blob(TrainedModel.objects.get().file_id)).tag(["Requip gave me nausea."])
    assert [span.mark for span in spans] == [(0, 6, "D"), (15, 21, "SD")]


def test_an_older_backup_is_migrated(backup):
    """Django's own migrations of the accounts stand in for ours."""

    def age(content):
        content[MANIFEST][0]["migrations"].remove(["auth", "0012_alter_user_first_name_max_length"])
        content[MANIFEST][0]["columns"] = {"auth.user": content[MANIFEST][0]["columns"]["auth.user"]}
        content[MANIFEST][0]["migrations"] = [key for key in content[MANIFEST][0]["migrations"] if key[0] == "auth"]

    User.objects.create_user("ann")
    restore_backup(rewritten(backup(), age))
    executor = MigrationExecutor(connection)
    assert not executor.migration_plan(executor.loader.graph.leaf_nodes())
    assert User.objects.get().username == "ann"


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda content: content[MANIFEST][0]["migrations"].append([APPS[1], "9999_future"]), "later medlabel"),
        (lambda content: content.pop(MANIFEST), "not a medlabel backup"),
        (lambda content: content["annotate.post.jsonl"].clear(), "damaged"),
    ],
)
def test_a_bad_backup_restores_nothing(add_post, backup, change, reason):
    add_post("rash", [])
    with pytest.raises(UserError, match=reason):
        restore_backup(rewritten(backup(), change))
    assert not Project.objects.exists()


def test_nothing_is_overwritten(project, tmp_path):
    (tmp_path / "posts.csv").write_text("text")
    with pytest.raises(UserError, match="not a backup"):
        write_backup(tmp_path / "posts.csv")
    with pytest.raises(UserError, match="never overwrites"):
        restore_backup(DEMO)


def test_an_unused_database_does_not_replace_a_backup(project, backup):
    path = backup()
    with pytest.raises(UserError, match="Check MEDLABEL_HOME"):
        write_backup(path)
    assert len(entries(path)["annotate.project.jsonl"]) == 1


@pytest.mark.parametrize("status", ["queued", "running"])
def test_a_restored_site_does_not_go_on_sending_posts_to_a_language_model(project, backup, monkeypatch, status):
    monkeypatch.setattr(queue, "send", lambda job: pytest.fail("The job was sent to a worker."))
    long_ago = timezone.now() - timedelta(hours=1)
    kind = {"kind": LANGUAGE_MODEL.name, "queue": LANGUAGE_MODEL.queue}
    Job.objects.create(project=project, status=status, claim=1, heartbeat=long_ago, **kind)
    restore_backup(backup())
    queue.sweep()
    assert Job.objects.get(kind=LANGUAGE_MODEL.name).status == "cancelled"


def test_an_unmasked_upload_stays_out(project, backup):
    write_blob(Blob(project=project, upload=True), ContentFile(b"Write to ann@example.org"))
    restore_backup(backup())
    assert (Project.objects.count(), Blob.objects.count(), BlobChunk.objects.count()) == (1, 0, 0)


@pytest.mark.parametrize("from_team", [False, True])
def test_a_backup_taken_while_someone_labels_loads_into_the_other_database(tmp_path, from_team):
    team, alone = Site(tmp_path / "team", team=True), Site(tmp_path / "alone", team=False)
    source, target = (team, alone) if from_team else (alone, team)
    saved, stop = [], threading.Event()

    def label():
        while not stop.is_set() and (response := client.post(f"{api}/next/")).status_code == 200:
            post = response.json()
            client.put(f"{api}/posts/{post['id']}/annotation/", json={**post, "status": "done"}).raise_for_status()
            saved.append(post["id"])

    try:
        source.run("import", "trial", source.file("posts", [{"text": text} for text, _ in corpus.labelled(3000)]))
        client, api = source.client("ann", "trial"), f"{source.start('--no-worker').url}/api/projects/trial"
        threading.Thread(target=label).start()
        before = wait_for(lambda: len(saved))
        source.run("backup", tmp_path / "first")
        stop.set()
        target.run("restore", tmp_path / "first")
        target.run("backup", tmp_path / "second")
        project = client.get(f"{target.start('--no-worker').url}/api/projects/trial/")
    finally:
        stop.set(), team.stop(), alone.stop()
    first, second = entries(tmp_path / "first"), entries(tmp_path / "second")
    state = first.pop(MANIFEST)[0]["columns"]["annotate.post"].index("state")
    gold = [row for row in first["annotate.post.jsonl"] if row[state] == "gold"]
    assert len(saved) > before
    assert before <= len(gold) == len(first["annotate.annotation.jsonl"]) == len(first["annotate.version.jsonl"])
    assert first == {name: rows for name, rows in second.items() if name != MANIFEST}
    assert project.json()["slug"] == "trial"


def test_the_next_backup_removes_a_killed_ones_draft_and_no_other_file(project, tmp_path):
    write_backup(tmp_path / "monday")
    dead = 999_999_999
    (tmp_path / f"monday.{dead}.partial").write_bytes((tmp_path / "monday").read_bytes()[:300])
    (tmp_path / f"thesis.{dead}.partial").write_text("Chapter one")
    write_backup(tmp_path / "tuesday")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["monday", f"thesis.{dead}.partial", "tuesday"]
