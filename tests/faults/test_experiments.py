from tests import corpus
from tests.faults.trial import LONG
from tests.site import wait_for

DESIGN = {"folds": 1, "rounds": 3, "training_shares": [50, 100], "dictionary_shares": [0, 100]}


def test_a_worker_killed_in_a_cell_changes_no_number_and_redoes_no_finished_cell(site, trial):
    trial.add(corpus.rows(60))
    url = f"{trial.api}/experiments/"

    def finished(pk):
        done = f"SELECT finished_cells FROM training_experiment WHERE id = {pk}"
        wait_for(lambda: site.sql(done) == [(8,)], LONG)
        return trial.client.get(f"{url}{pk}/cells/").json()["results"], trial.client.get(f"{url}{pk}/").json()["tables"]

    killed = trial.client.post(url, json=DESIGN).json()["id"]
    in_hand = f'SELECT job_id FROM training_cell WHERE experiment_id = {killed} AND job_id IS NOT NULL AND "index" > 1'
    ((job,),) = wait_for(lambda: site.sql(in_hand), LONG, pause=0.005)
    trial.worker_of(job).kill()
    results = finished(killed)
    # Each job starts once for each cell that it does, and at most once more to find none left. One start was killed.
    starts = f"SELECT sum(claim) FROM annotate_job WHERE project_id = {trial.id} AND kind = 'experiment'"
    assert site.sql(starts)[0][0] <= 8 + 8 + 1

    site.spawn("worker", "--queues", "experiments")
    assert finished(trial.client.post(url, json=DESIGN).json()["id"]) == results


def test_label_checks_and_filter_scores_go_on_while_a_cell_never_ends(site, trial):
    trial.add([{**row, "side_effect": int(at % 2)} for at, row in enumerate(corpus.rows(60))])
    experiment = trial.client.post(f"{trial.api}/experiments/", json={**DESIGN, "rounds": 20}).json()["id"]
    in_hand = f"SELECT job_id FROM training_cell WHERE experiment_id = {experiment} AND job_id IS NOT NULL"
    ((job,),) = wait_for(lambda: site.sql(in_hand), LONG, pause=0.005)
    worker = trial.worker_of(job)
    assert worker.nice() > worker.parent().nice() or worker.nice() == 19  # it yields the processor to the web server
    with trial.frozen(worker):
        trial.client.post(f"{trial.api}/retrain/").raise_for_status()
        assert trial.ending(trial.client.post(f"{trial.api}/learning-curve/").json()["id"]) == "done"
        trial.client.patch(f"{trial.api}/", json={"order": "side_effect"}).raise_for_status()
        scored = f"SELECT 1 FROM annotate_suggestion WHERE project_id = {trial.id} AND side_effect IS NOT NULL"
        assert wait_for(lambda: site.sql(scored), LONG)
        assert site.sql(f"SELECT 1 FROM training_cell WHERE experiment_id = {experiment} AND NOT done")
    trial.client.delete(f"{trial.api}/experiments/{experiment}/").raise_for_status()
