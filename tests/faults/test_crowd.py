from tests.faults.trial import LARGE, large_file


def test_ten_people_label_during_an_import_and_a_run(site, trial):
    trial.add_posts_to_label()
    with trial.labelling(people=10):
        run = trial.start_run()
        trial.wait_until_in_a_round(run)
        trial.add(large_file())
        trial.assert_run_is_whole(run)
    trial.assert_no_save_is_lost()
    assert [line for line in site.log.read_text().splitlines() if "OperationalError" in line] == []
    assert (trial.failures, trial.large_posts()) == ([], LARGE)
