import signal

import psutil
import pytest
import requests

from tests import corpus
from tests.faults.trial import LARGE, large_file
from tests.site import wait_for


def kill(victim, trial, job):
    if victim == "worker":
        trial.worker_of(job).kill()
    else:
        trial.site.kill()
        trial.site.start()


def have_ended(processes):
    return all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in processes)


def test_the_server_killed_during_saves(site, trial):
    trial.add_posts_to_label()
    with trial.labelling(people=3):
        for _ in range(2):
            site.kill()
            site.start()
            trial.wait_for_saves()
    trial.assert_no_save_is_lost()
    assert set(trial.failures) == {"no answer"}


@pytest.mark.parametrize("victim", ["worker", "server"])
def test_a_kill_during_an_import(trial, victim):
    job = trial.start_import(large_file())
    trial.wait_until_storing(job)
    kill(victim, trial, job)
    assert trial.large_posts() in (0, LARGE)
    assert (trial.ending(job), trial.large_posts()) == ("done", LARGE)
    assert trial.job(job, "claim") > 1


@pytest.mark.parametrize("victim", ["worker", "server"])
def test_a_kill_during_a_round(trial, victim):
    trial.add_posts_to_label()
    job = trial.start_run()
    trial.wait_until_in_a_round(job)
    kill(victim, trial, job)
    trial.assert_run_is_whole(job)


def test_a_kill_during_an_export_gives_no_file_that_looks_whole(site, trial, tmp_path):
    trial.add(large_file())
    url = f"{trial.api}/export/?format=jsonl"
    download = trial.client.get(url, stream=True)
    site.kill()
    with pytest.raises(requests.RequestException):
        len(download.content)
    site.start()
    assert len(trial.client.get(url).content.splitlines()) == LARGE

    command = site.spawn("export", trial.slug, "--format", "jsonl", "-o", tmp_path / "out")
    wait_for(lambda: any(tmp_path.iterdir()), pause=0.001)
    command.kill()
    assert command.wait() == 0 or not (tmp_path / "out").exists()


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_workers_end_with_the_server(site, how):
    workers = wait_for(psutil.Process(site.server.pid).children)
    site.server.send_signal(how)
    assert site.server.wait(60) == (-how if how == signal.SIGKILL else 0)
    wait_for(lambda: have_ended(workers))
    site.start()


def test_a_job_says_that_no_worker_runs_and_starts_when_one_does(site, trial):
    site.server.terminate()
    site.server.wait()
    site.start("--no-worker")
    job = trial.start_import(corpus.rows(5))
    wait_for(lambda: "No worker is running" in trial.client.get(f"{trial.api}/jobs/{job}/").json()["stalled"])
    site.spawn("worker", "--queues", "files")
    assert trial.ending(job) == "done"
