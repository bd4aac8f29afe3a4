import itertools

import pytest

from tests.faults.trial import Trial
from tests.site import ON_POSTGRESQL, Site

numbers = itertools.count()


@pytest.fixture(scope="module")
def site(request, tmp_path_factory):
    """One site for a module, which can choose its database by setting TEAM."""
    folder = tmp_path_factory.mktemp("faults")
    # An empty folder for an encoder: runs go without their teacher, and download nothing.
    site = Site(folder / "home", getattr(request.module, "TEAM", ON_POSTGRESQL), MEDLABEL_ENCODER=str(folder))
    yield site.start()
    site.stop()


@pytest.fixture
def trial(site):
    trial = Trial(site, f"trial-{next(numbers)}")
    yield trial
    assert "the pills" not in site.log.read_text()
