from itertools import islice

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from annotate.gold import announce
from annotate.jobs.queue import ask_to_cancel
from annotate.jobs.work import run_here
from annotate.models import Blob, Coding, Job, Post
from findings.mentions import refresh
from findings.mentions import update as job
from findings.mentions.jobs import FOLLOW
from findings.mentions.models import Edition, Mention, Reading, Shift
from findings.mentions.writer import MentionWriter
from findings.scope.models import PostExclusion
from medlabel.errors import Conflict, UserError
from training.concepts.codebook import PhraseUse, store_guesses
from training.readers.reading import ProjectReader
from training.registry.models import TrainedReader
from training.signals import run_finished

NAUSEA, RASH = ("sertraline", "Nausea", "side_effect"), ("sertraline", "Rash", "side_effect")


@pytest.fixture
def save(project, add_labels, django_capture_on_commit_callbacks):
    def save(post, spans):
        with django_capture_on_commit_callbacks(execute=True):
            add_labels(post, "model-a", spans)
            announce(project.pk, [post.pk])

    return save


def test_a_save_shows_with_no_job_and_no_reader(say, update, save, counts, reader):
    post = say("Zoloft: [nausea], rash")
    update()
    reader.texts_read.clear()
    save(post, [(0, 6, "D"), (16, 20, "SD")])
    assert counts() == {RASH: 1}
    assert not reader.texts_read
    assert not Job.objects.filter(status="queued", queue="findings").exists()


def test_a_save_shows_though_the_server_dies_as_it_commits(project, say, update, add_labels, counts):
    post = say("Zoloft: [nausea], rash")
    update()
    add_labels(post, "model-a", [(0, 6, "D"), (16, 20, "SD")])
    announce(project.pk, [post.pk])  # a test's transaction never commits, so nothing runs that waits for that
    assert counts() == {RASH: 1}


def test_posts_that_were_read_without_the_encoder_are_read_again_once_it_is_there(project, say, update, reader):
    def read_by_an_update():
        reader.texts_read.clear()
        update()
        return len(reader.texts_read), "No encoder." in Edition.objects.get().notice

    say("Zoloft: [nausea]")
    reader.notices = ["No encoder."]
    assert [read_by_an_update(), read_by_an_update()] == [(1, True), (0, True)]
    reader.notices = []
    assert [read_by_an_update(), read_by_an_update()] == [(1, False), (0, False)]


def test_what_the_findings_have_read_is_not_read_again_for_an_export_or_the_editor(project, say, update, reader):
    def read_again(reader_id=None):
        reader.texts_read.clear()
        found = ProjectReader(project, reader_id).read(list(Post.objects.order_by("pk")))
        assert [len(statements) for statements in found[:2]] == [1, 0]
        return len(reader.texts_read)

    project.refresh_from_db()
    say("Zoloft: [nausea]")
    other = say("Nothing to report")
    update()
    assert read_again() == 0
    assert read_again(reader_id=7) == 2
    Post.objects.filter(pk=other.pk).update(drug="Prozac")
    assert read_again() == 1
    say("Zoloft: [rash]", [(8, 12, "SD")])
    update()
    assert read_again() == 1  # its gold spans change what the reader sees
    project.dictionary_stamp = "newer"
    assert read_again() == 3


def test_a_save_rewrites_only_its_own_post(say, update, save, counts):
    first, *_ = (say(f"Zoloft: [nausea] {number}") for number in range(20))
    update()
    others = list(Mention.objects.exclude(post=first).values_list("pk"))
    save(first, [])
    assert counts() == {NAUSEA: 19}
    assert list(Mention.objects.exclude(post=first).values_list("pk")) == others


def test_a_save_made_while_its_post_is_being_counted_is_not_lost(project, say, update, save, counts):
    post = say("Zoloft: [nausea]")
    update()
    loaded_before = list(Reading.objects.all())
    save(post, [])
    MentionWriter(project).write(loaded_before)
    assert Reading.objects.get().stale
    assert counts() == {}


def test_a_request_counts_the_latest_changes_and_leaves_the_rest_to_a_job(
    project, say, update, save, counts, monkeypatch
):
    monkeypatch.setattr(refresh, "AT_ONCE", 1)
    older, newer = say("Zoloft: [nausea]"), say("Zoloft: [rash]")
    update()
    save(older, [])
    save(newer, [])
    assert counts() == {NAUSEA: 1}
    assert Job.objects.get(status="queued", queue="findings").kind == FOLLOW.name


def test_a_second_pass_reads_and_writes_nothing(say, update, reader):
    say("Zoloft: [nausea]", extra={"sex": "f"})
    say("Zoloft: [nausea]", duplicate=True, extra={"sex": "f"})
    update()
    reader.texts_read.clear()
    with CaptureQueriesContext(connection) as queries:
        update()
    assert not reader.texts_read
    assert not [
        each for each in queries if "INTO findings_" in each["sql"] or 'UPDATE "findings_mention' in each["sql"]
    ]


def test_a_job_takes_in_new_posts_imported_labels_and_a_parent_that_comes_late(
    project, say, add_labels, update, counts, reader
):
    labelled, _ = say("Zoloft: [nausea]"), say("Me too: [rash]", parent="late")
    update()
    reader.texts_read.clear()
    add_labels(labelled, "model-a", [])
    say("On Zoloft", key="late")
    run_here(project, FOLLOW)
    assert sorted(reader.texts_read) == ["Me too: rash", "On Zoloft"]
    assert counts() == {RASH: 1}


def test_a_copy_counts_once_its_first_is_gone_but_not_once_that_is_excluded(project, say, update, counts):
    first, _ = say("Zoloft: [nausea]"), say("Zoloft: [nausea]", duplicate=True)
    update()
    PostExclusion.objects.create(project=project, post=first, reason="spam", by="manager")
    refresh.recount(project, [first.pk])
    assert counts() == {}
    first.delete()
    update()
    assert counts() == {NAUSEA: 1}


def test_the_findings_keep_their_reader_until_an_update(project, say, update, counts, api, reader, run_jobs):
    say("Zoloft: [nausea], rash")
    update()
    reader.learn("Zoloft: nausea, [rash]")
    project.dictionary_stamp = "changed"
    project.save()
    run_here(project, FOLLOW)
    assert (counts(), api("update")["newer"]) == ({NAUSEA: 1}, "the dictionaries as they now are")
    run_finished.send(Job, project_id=project.pk)
    run_jobs()
    assert (counts(), api("update")["newer"], api("update")["reader"]) == ({RASH: 1}, "", "the starter reader")
    assert Edition.objects.count() == Reading.objects.count() == 1


def test_an_update_that_is_cut_off_shows_no_mixture_and_goes_on_where_it_stopped(
    say, update, retrain, counts, reader, monkeypatch
):
    monkeypatch.setattr(job, "_CHARACTERS", 1)
    for number in range(3):
        say(f"Zoloft: [nausea], rash {number}")
    update()
    for number in range(3):
        reader.learn(f"Zoloft: nausea, [rash] {number}")
    read = reader.read_each

    def read_two(passages, *rest):
        yield from islice(read(passages), 2)
        raise UserError("Stopped.")

    reader.read_each = read_two
    with pytest.raises(UserError):
        retrain()
    assert counts() == {NAUSEA: 3}
    reader.read_each, reader.texts_read = read, []
    update()
    assert (counts(), reader.texts_read) == ({RASH: 3}, ["Zoloft: nausea, rash 2"])


def test_it_is_too_late_to_cancel_once_the_new_findings_are_shown(say, update, retrain, counts, reader, monkeypatch):
    say("Zoloft: [nausea], rash")
    update()
    reader.learn("Zoloft: nausea, [rash]")

    def cancel(work):
        with pytest.raises(Conflict, match="too late"):
            ask_to_cancel(Job.objects.get(pk=work.job.pk))

    monkeypatch.setattr(job, "_delete_replaced", cancel)
    assert (retrain().status, counts()) == ("done", {RASH: 1})


def test_a_new_reader_says_what_it_moved_and_dropped(say, update, retrain, api, reader, client, counts):
    for number in range(8):
        say(f"Zoloft: [nausea], [rash] {number}")
    dropped, _ = say("Zoloft: a [seizure]"), say("Zoloft: a bad [stroke]")
    update()
    for number in range(6):
        reader.learn(f"Zoloft: nausea, [rash] {number}" if number else "Zoloft: nausea, rash 0")
    reader.learn("Zoloft: a seizure")
    reader.learn("Zoloft: a [bad stroke]")
    for number in range(9):
        say(f"Zoloft: a new [rash] {number}")
    retrain()
    found = api("changes")
    assert [(each["effect"], each["before"], each["after"]) for each in found["moved"]] == [("Nausea", 8, 2)]
    assert [(each["post"], each["before"], each["after"]) for each in found["dropped"]] == [(dropped.pk, 1, 0)]
    assert (
        "1 count moved by much, and 1 serious report is no longer counted"
        in client.get("/projects/trial/findings/").text
    )
    assert ">seizure</mark>" in client.get("/projects/trial/findings/changes/").text

    retrain()
    assert (len(api("changes")["moved"]), len(api("changes")["dropped"])) == (0, 1)
    form = {"start": 10, "end": 17, "of": "sertraline", "as": "side_effect", "version": 0, "verdict": "side_effect"}
    client.post(f"/projects/trial/findings/sentences/{dropped.pk}/", form, format="multipart")
    assert counts()["sertraline", "Seizure", "side_effect"] == 1
    assert api("changes")["dropped"] == []
    client.delete(f"/api/projects/trial/findings/changes/?last={found['last']}")
    assert not Shift.objects.exists()


def test_a_dropped_report_is_listed_once_however_often_its_post_says_it(say, update, retrain, api, reader):
    post = say("Zoloft: a [seizure], and then another [seizure]")
    update()
    reader.learn("Zoloft: a seizure, and then another seizure")
    retrain()
    assert [each["post"] for each in api("changes")["dropped"]] == [post.pk]


def test_an_erased_post_leaves_no_words_and_no_count(say, update, counts):
    post = say("Zoloft: [xqzzy wobbles|blorvex] from Blorvex")
    say("Zoloft: [nausea]")
    update()
    assert ("blorvex", "xqzzy wobbles", "side_effect") in counts()
    post.delete()
    assert counts() == {NAUSEA: 1}
    assert "xqzzy" not in repr([*Mention.objects.values(), *Reading.objects.values(), *Coding.objects.values()])


def test_a_burst_of_changes_schedules_one_job(project, api, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        announce(project.pk)
        announce(project.pk)
    assert Job.objects.filter(queue="findings").count() == 1
    assert api("update")["stale"]


def test_batches_are_bounded_by_their_text(say, monkeypatch):
    monkeypatch.setattr(job, "_CHARACTERS", 100)
    for number in range(5):
        say(f"{number}" * 60)
    assert list(map(len, job._bounded(list(Post.objects.values_list("pk", flat=True))))) == [2, 2, 1]


def test_a_trained_reader_is_offered_then_held_and_outlived(project, say, update, api, counts):
    say("Zoloft: [nausea]")
    update()
    file = Blob.objects.create(project=project, name="model")
    trained = TrainedReader.objects.create(project=project, number=1, file=file, current=True, labelled=1, last_post=1)
    assert (api("update")["reader"], api("update")["newer"]) == ("the starter reader", "reader 1")
    update()
    assert api("sentences")[0]["statements"][0]["model"] == api("update")["reader"] == "reader 1"
    assert TrainedReader.objects.get().held
    trained.delete()  # as when a post that it had learnt from is erased
    run_here(project, FOLLOW)
    assert api("update")["reader"] == "reader 1"
    say("Zoloft: [rash]")
    run_here(project, FOLLOW)
    assert (api("update")["reader"], counts()) == ("the starter reader", {NAUSEA: 1, RASH: 1})


def test_guesses_for_the_editor_keep_the_counts_that_the_findings_store_meanwhile(project, say, update):
    post, _ = say("Zoloft: [xqzzy]"), say("Zoloft: more [xqzzy]")

    def commit():
        update()
        return transaction.atomic()

    store_guesses(project, {"xqzzy": PhraseUse(post.pk)}, commit=commit)
    assert Coding.objects.get().posts == 2
