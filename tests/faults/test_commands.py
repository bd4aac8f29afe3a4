"""A job that a command runs in its own process dies with that process."""

import signal

import pytest

from tests.faults.trial import large_file
from tests.site import Site, wait_for


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_the_next_start_does_not_carry_out_a_stopped_import(tmp_path, number):
    site = Site(tmp_path / "home")
    try:
        site.run("classes", "trial", "--add", "WD", "Withdrawal")
        command = site.spawn("import", "trial", site.file("large", large_file()), "--no-mask")
        wait_for(lambda: site.sql("SELECT 1 FROM annotate_job WHERE kind = 'import' AND message != ''"), pause=0.005)
        command.send_signal(number)
        command.wait()
        site.start()
        assert site.sql("SELECT status FROM annotate_job WHERE kind = 'import'") == [("cancelled",)]
        assert site.sql("SELECT count(*) FROM annotate_post") == [(0,)]
    finally:
        site.stop()
