import json

import pytest
from playwright.sync_api import expect

from tests.site import Site
from tests.stand_in_model import completion, reads_zonked, stand_in


@pytest.fixture(scope="module")
def server():
    with stand_in() as server:
        server.answer = lambda post: completion("Sorry") if "cough" in post else reads_zonked(post)
        yield server


@pytest.fixture(scope="module")
def site(browser, server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("language-model")
    settings = {"MEDLABEL_LLM_URL": server.url, "MEDLABEL_LLM_MODEL": "stand-in", "MEDLABEL_ENCODER": str(folder)}
    site = Site(folder / "home", **settings)
    yield site.start()
    site.stop()


def test_a_manager_sends_posts_and_sees_the_score_and_the_failures(
    site, server, slug, sign_in, check_accessible, tmp_path
):
    rows = [{"text": f"Paxil zonked the {effect}."} for effect in ("rash", "nausea", "worry", "tremor", "cough")]
    for row in rows[:3]:
        row["statements"] = [{"start": 17, "end": len(row["text"]) - 1, "drug": "paroxetine", "kind": "improved"}]
    (tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, rows)))
    site.run("import", slug, tmp_path / "posts.jsonl")
    page = sign_in()
    page.goto(f"/projects/{slug}/train/language-model/")
    assert not server.requests
    page.get_by_role("button", name=f"Send to 127.0.0.1:{server.server_port}").click()
    expect(page.get_by_text("Its readings serve, with")).to_be_visible(timeout=90_000)
    expect(page.get_by_text("The reply was not JSON in the schema")).to_be_visible()
    assert len(server.requests) == 5
    check_accessible(page)
    page.screenshot(path=tmp_path / "page.png", full_page=True)
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
