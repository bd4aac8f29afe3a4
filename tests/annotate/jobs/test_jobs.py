import errno
import sqlite3
from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.utils import timezone

from annotate.jobs import queue
from annotate.jobs import work as running
from annotate.jobs.kinds import JobKind, Queue
from annotate.jobs.queue import cancel_job, schedule_job, stalled, start_job, sweep
from annotate.jobs.work import AGAIN, run_here, run_task
from annotate.models import Job
from medlabel.errors import UserError

KIND = JobKind("trial", "Trial", Queue.FILES, "annotate.jobs.work.trial_handler")


@pytest.fixture
def handle(monkeypatch):
    return lambda handler: monkeypatch.setattr(running, "trial_handler", handler, raising=False)


def fresh(job):
    return Job.objects.get(pk=job.pk)


def kill_worker(job, claim=1):
    Job.objects.filter(pk=job.pk).update(status="running", claim=claim, heartbeat=timezone.now() - timedelta(minutes=1))


def test_a_task_delivered_twice_runs_once(project, handle):
    calls = []
    handle(lambda work: calls.append(work.params) or "answer")
    job = start_job(project, KIND, {"a": 1})
    run_task(job.pk)
    run_task(job.pk)
    assert (calls, fresh(job).status, fresh(job).result) == ([{"a": 1}], "done", "answer")


def test_each_step_is_a_task(project, handle):
    answers = iter([AGAIN, "last"])
    handle(lambda work: next(answers))
    job = start_job(project, KIND)
    run_task(job.pk)
    assert fresh(job).status == "queued"
    run_task(job.pk)
    assert fresh(job).result == "last"


def test_a_cancelled_job_commits_nothing(project, handle):
    def handler(work):
        cancel_job(fresh(work.job))
        with work.commit():
            project.delete()

    handle(handler)
    job = start_job(project, KIND)
    run_task(job.pk)
    assert fresh(job).status == "cancelled"


def test_a_dead_workers_job_resumes_and_the_page_says_why_it_waits(project):
    job = start_job(project, KIND)
    assert "No worker" in stalled(job)
    kill_worker(job)
    assert "has stopped" in stalled(fresh(job))
    sweep()
    assert fresh(job).status == "queued"


def test_a_job_that_keeps_killing_its_worker_fails(project):
    job = start_job(project, KIND)
    for _ in range(3):
        kill_worker(job)
        sweep()
    assert fresh(job).status == "failed"


def test_a_command_gets_the_handlers_message(project, handle):
    def handler(work):
        raise UserError("No labels.")

    handle(handler)
    with pytest.raises(UserError, match="No labels"):
        run_here(project, KIND)


def test_progress_is_shown_and_can_be_cancelled(project, manager, client_of):
    job, client = start_job(project, KIND), client_of(manager)
    assert "No worker is running" in client.get(f"/projects/trial/jobs/{job.pk}/").text
    assert client.post(f"/api/projects/trial/jobs/{job.pk}/cancel/").json()["status"] == "cancelled"
    assert client.get("/api/projects/trial/jobs/").json()["count"] == 1


def test_a_burst_of_changes_schedules_one_job_which_is_sent_once_it_is_due(project, monkeypatch):
    sent = []
    monkeypatch.setattr(queue, "send", sent.append)
    for _ in range(3):
        schedule_job(project.pk, KIND, 60)
    sweep()
    assert (Job.objects.count(), sent) == (1, [])
    Job.objects.update(due=timezone.now())
    sweep()
    sweep()
    assert sent == [Job.objects.get()]


def test_a_change_during_a_scheduled_job_schedules_another(project, handle):
    handle(lambda work: schedule_job(project.pk, KIND, 1))
    schedule_job(project.pk, KIND, 1)
    run_task(Job.objects.get().pk)
    assert [job.status for job in Job.objects.order_by("pk")] == ["done", "queued"]


def test_a_slow_scheduled_job_waits_longer_and_old_ones_do_not_pile_up(project, handle, run_jobs):
    handle(lambda work: {"seconds": 100})
    for _ in range(4):
        run_jobs()
        schedule_job(project.pk, KIND, 1)
    assert Job.objects.count() == 2
    assert Job.objects.get(status="queued").due > timezone.now() + timedelta(seconds=190)


def test_a_job_scheduled_during_a_slow_one_waits_for_its_kinds_share(project, handle, monkeypatch):
    sent = []
    monkeypatch.setattr(queue, "send", sent.append)

    def slow(work):
        schedule_job(project.pk, KIND, 0.001)
        Job.objects.filter(status="queued").update(heartbeat=timezone.now() - timedelta(minutes=1), due=timezone.now())
        sweep()
        return {"seconds": 100}

    handle(slow)
    run_task(start_job(project, KIND).pk)
    assert not sent
    assert Job.objects.get(status="queued").due > timezone.now() + timedelta(seconds=190)


def test_a_job_is_queued_whatever_the_broker_raises(project, monkeypatch, django_capture_on_commit_callbacks):
    monkeypatch.setattr("medlabel.site.celery.app.send_task", Mock(side_effect=sqlite3.IntegrityError))
    with django_capture_on_commit_callbacks(execute=True):
        job = start_job(project, KIND)
    assert fresh(job).status == "queued"


def test_cancelling_after_the_final_commit_is_told_that_it_is_too_late(project, handle, manager, client_of):
    answers = []

    def handler(work):
        with work.commit(final=True):
            pass
        answers.append(client_of(manager).post(f"/api/projects/trial/jobs/{work.job.pk}/cancel/"))
        work.progress(0.9, "Tidying up")

    handle(handler)
    job = start_job(project, KIND)
    run_task(job.pk)
    assert (answers[0].status_code, "too late" in answers[0].json()["detail"], fresh(job).status) == (409, True, "done")


def test_no_worker_takes_up_the_job_of_a_command_that_has_gone_silent(project):
    job = Job.objects.create(project=project, kind=KIND.name, queue=KIND.queue, worker="elsewhere:1")
    kill_worker(job, claim=0)
    sweep()
    assert fresh(job).status == "cancelled"


def test_a_command_reports_from_its_start_and_during_a_long_step(project, handle, monkeypatch):
    monkeypatch.setattr(running, "REPORT_SECONDS", -1)
    handle(lambda work: work.progress(0.1, "Reading") or work.progress(0.5))
    lines = []
    run_here(project, KIND, report=lines.append)
    assert (lines[0], lines[-2:]) == ("Trial", ["Reading", "Reading: 50% in all"])


def test_a_commands_next_step_starts_from_the_share_that_the_last_one_reached(project, handle, monkeypatch):
    monkeypatch.setattr(running, "REPORT_SECONDS", -1)
    answers, lines = iter([AGAIN, "last"]), []
    handle(lambda work: work.progress(0.5) or next(answers))
    run_here(project, KIND, report=lines.append)
    assert lines == ["Trial", "Trial: 0% in all", *["Trial: 50% in all"] * 3]


def test_a_file_that_fills_the_disk_fails_the_job_with_no_traceback(project, handle, caplog):
    handle(Mock(side_effect=OSError(errno.ENOSPC, "No space left on device")))
    with pytest.raises(UserError, match="The disk is full"):
        run_here(project, KIND)
    assert not [record for record in caplog.records if record.exc_info]
