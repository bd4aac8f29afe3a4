"""From an import to suggestions in the editor, with real workers and the real encoder."""

import pytest

from tests import corpus
from tests.faults.trial import Trial
from tests.site import Site, wait_for


@pytest.fixture
def site(encoder, tmp_path):
    site = Site(tmp_path / "home")
    yield site.start()
    site.stop()


def test_the_editor_gets_a_taught_models_spans_and_a_readers_statements(site):
    trial = Trial(site, "trial")
    trial.client.patch(f"{trial.api}/", json={"auto_train": True}).raise_for_status()
    said = [{"text": f"On day {day} Zoloft gave me a terrible headache."} for day in range(80)]
    trial.add([*corpus.rows(30), *said])
    wait_for(lambda: site.sql("SELECT 1 FROM annotate_suggestion WHERE model = 'model 1'"), 240, pause=0.5)
    (model,) = trial.client.get(f"{trial.api}/models/").json()["results"]
    assert trial.client.get(f"{trial.api}/models/{model['id']}/").json()["report"]["notes"] == []

    # No worker has tagged the last posts in the editor's order, so the web server has to ask for them.
    last = "SELECT id FROM annotate_post WHERE state = 'open' AND NOT held_out AND text LIKE '{}' ORDER BY digest DESC"
    stated, novel = (site.sql(last.format(words))[0][0] for words in ("%headache%", "%gave me zorbles%"))
    post = trial.client.get(f"{trial.api}/posts/{stated}/annotation/").json()
    assert [(each["drug"], each["kind"]) for each in post["statements"]] == [("sertraline", "side_effect")]
    post = trial.client.get(f"{trial.api}/posts/{novel}/annotation/").json()
    assert "zorbles" in [post["text"][span["start"] : span["end"]] for span in post["spans"] if span["label"] == "SD"]
