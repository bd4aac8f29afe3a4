"""A job that a command runs in its own process dies with that process."""

import signal
from functools import partial

import pytest

from tests.faults.trial import large_file
from tests.site import Site, wait_for


def importing(site, on_hangup):
    """An import under way. It would otherwise inherit what the tests' own process does on a hangup."""
    site.run("classes", "trial", "--add", "WD", "Withdrawal")
    prepare = partial(signal.signal, signal.SIGHUP, on_hangup)
    command = site.spawn("import", "trial", site.file("large", large_file()), "--no-mask", preexec_fn=prepare)
    wait_for(lambda: site.sql("SELECT 1 FROM annotate_job WHERE kind = 'import' AND message != ''"), pause=0.005)
    return command


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM, signal.SIGKILL])
def test_the_next_start_does_not_carry_out_a_stopped_import(tmp_path, number):
    site = Site(tmp_path / "home")
    try:
        command = importing(site, on_hangup=signal.SIG_DFL)
        command.send_signal(number)
        command.wait()
        site.start()
        assert site.sql("SELECT status FROM annotate_job WHERE kind = 'import'") == [("cancelled",)]
        assert site.sql("SELECT count(*) FROM annotate_post") == [(0,)]
    finally:
        site.stop()


def test_an_import_under_nohup_outlasts_a_hangup(tmp_path):
    site = Site(tmp_path / "home")
    try:
        command = importing(site, on_hangup=signal.SIG_IGN)
        command.send_signal(signal.SIGHUP)
        assert command.wait() == 0
        assert site.sql("SELECT status FROM annotate_job WHERE kind = 'import'") == [("done",)]
    finally:
        site.stop()
