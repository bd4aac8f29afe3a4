"""A limit on the size of files stands in for a full disk: writes fail in the same places, and it needs no root."""

from contextlib import contextmanager, suppress

import psutil
import pytest

from tests.faults.trial import LARGE, large_file
from tests.site import wait_for

TEAM = False

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="Only Linux can limit a running process.")


@contextmanager
def room_for(size, process):
    process.rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))
    yield
    with suppress(psutil.NoSuchProcess):
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))


def test_saves_and_uploads_are_refused_until_there_is_room(site, trial):
    trial.add_posts_to_label()
    with trial.labelling(people=2):
        with room_for(4096, psutil.Process(site.server.pid)):
            wait_for(lambda: len(trial.failures) > 3)
            assert "disk is full" in trial.upload([{"text": "rash"}]).json()["detail"]
            assert trial.client.get(f"{trial.api}/posts/").ok
            assert trial.client.get(f"{site.url}/health/").status_code == 503
        trial.wait_for_saves()
    assert trial.client.get(f"{site.url}/health/").ok
    trial.assert_no_save_is_lost()
    assert set(trial.failures) == {503}
    assert site.sql("PRAGMA integrity_check") == [("ok",)]


def test_an_import_that_fills_the_disk_leaves_nothing_and_ends(site, trial):
    job = trial.start_import(large_file())
    wait_for(lambda: trial.job(job, "message").startswith("Storing"), pause=0.005)
    with room_for(2**20, trial.worker_of(job)):
        wait_for(lambda: trial.job(job) != "running" or trial.job(job, "claim") > 1)
        assert trial.large_posts() == 0
    if trial.ending(job) == "failed":
        assert "disk" in trial.job(job, "message")
        trial.add(large_file())
    assert trial.large_posts() == LARGE


def test_a_run_that_fills_the_disk_resumes(site, trial):
    trial.add_posts_to_label()
    job = trial.start_run()
    trial.wait_until_in_a_round(job)
    worker = trial.worker_of(job)
    with room_for(4096, worker):  # between two rounds it is the worker that stops, and not the job
        wait_for(lambda: trial.job(job, "deaths") or not worker.is_running())
    trial.assert_run_is_whole(job)


@pytest.mark.parametrize("size", [4096, 2**20])
def test_quick_training_on_a_full_disk_says_so_in_a_line(site, trial, size):
    trial.add_posts_to_label()
    with room_for(size, psutil.Process()):  # the command inherits the limit
        done = site.run("train", trial.slug, "--quick", check=False)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert "disk" in done.stderr.splitlines()[-1]
