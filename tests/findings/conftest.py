import pytest

from annotate.jobs.work import run_here
from findings.hooks import UPDATE


@pytest.fixture(autouse=True)
def no_encoder(monkeypatch, tmp_path):
    monkeypatch.setenv("MEDLABEL_ENCODER", str(tmp_path))


@pytest.fixture
def update(project):
    return lambda: run_here(project, UPDATE)


@pytest.fixture
def api(manager, client_of):
    """Read one of the findings' endpoints."""
    client = client_of(manager)

    def api(name="", **query):
        response = client.get(f"/api/projects/trial/findings/{name}{'/' * bool(name)}", query)
        assert response.status_code == 200, response.content
        return response.json().get("results", response.json())

    return api


@pytest.fixture
def counts(api):
    return lambda **query: {(row["drug"], row["effect"], row["kind"]): row["posts"] for row in api(**query)}
