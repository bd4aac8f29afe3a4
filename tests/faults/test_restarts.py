from tests import corpus
from tests.faults.trial import LARGE, large_file
from tests.site import wait_for

TEAM = True


def test_redis_restarts_during_a_run_and_an_import_waits_for_it(site, trial):
    trial.add_posts_to_label()
    with trial.labelling(people=2):
        run = trial.start_run()
        trial.wait_until_in_a_round(run)
        site.redis.crash()
        job = trial.start_import([{"text": "Uploaded while the broker was down."}])
        trial.wait_for_saves()
        wait_for(lambda: trial.job(run) != "running")  # so its round ends with nobody to acknowledge it to
        site.redis.start()
    assert trial.ending(job) == "done"
    trial.assert_run_is_whole(run)
    trial.assert_no_save_is_lost()
    assert not trial.failures


def test_postgresql_restarts_during_saves_an_import_and_a_run(site, trial):
    trial.add_posts_to_label()
    with trial.labelling(people=2):
        run, job = trial.start_run(), trial.start_import(large_file())
        trial.wait_until_storing(job)
        site.postgres.crash()
        wait_for(lambda: trial.failures)
        assert trial.client.get(f"{site.url}/health/").status_code == 503
        assert "not answering" in site.client().get(f"{site.url}/link/any/").text
        site.postgres.start()
        trial.wait_for_saves()
    assert (trial.ending(job), trial.large_posts()) == ("done", LARGE)
    trial.assert_run_is_whole(run)
    trial.assert_no_save_is_lost()
    assert set(trial.failures) == {503}
    trial.add(corpus.rows(1))
