import json

import pytest
from playwright.sync_api import expect

from tests import corpus


@pytest.fixture
def page(site, slug, sign_in):
    """The page of a manager whose project holds the made-up corpus."""
    site.run("import", slug, site.file(slug, corpus.rows(60)))
    return sign_in()


def waiting(site, slug, page):
    expect(page.locator("#queue")).to_have_attribute("aria-busy", "false")
    return json.loads(site.run("review", slug, "--json"))


def test_a_run_on_the_worker_fills_a_queue_that_is_worked_from_the_keyboard(site, slug, page, check_accessible):
    page.goto(f"/projects/{slug}/train/")
    page.get_by_text("Settings", exact=True).last.click()
    page.select_option("[name=method]", "paper")
    page.fill("[name=rounds]", "2")
    check_accessible(page)
    page.get_by_role("button", name="Start a run").click()
    review = page.get_by_role("link", name="items")
    expect(review).to_be_visible(timeout=120_000)
    check_accessible(page)
    review.click()

    rows = page.locator(".review-item")
    expect(page.locator(".review-item.current")).to_be_visible()
    first, second, third = (row.get_attribute("data-name") for row in rows.all())
    for key in "ams":
        page.keyboard.press(key)
    page.keyboard.press("r")
    expect(rows.locator(".badge")).to_have_text(["approved as SD", "approved as SYM", "rejected"])
    expect(page.get_by_role("link", name="Show what still waits")).to_be_focused()
    check_accessible(page)
    for key in "uu":
        page.keyboard.press(key)
    assert [term["term"] for term in waiting(site, slug, page)["terms"]] == [second, third]
    for key in "Xa":
        page.keyboard.press(key)
    expect(page.locator("#waiting-terms")).to_have_text("0")

    page.get_by_role("link", name="Sentences").click()
    expect(page.locator(".sentence.current")).to_be_visible()
    page.keyboard.press("a")
    page.keyboard.press("c")
    rows.nth(1).locator("[data-token]").nth(1).click()
    page.keyboard.press("s")
    check_accessible(page)
    page.keyboard.press("Enter")
    expect(rows.nth(1).locator(".shown .SYM")).to_contain_text("walked")
    expect(page.locator("#queue")).to_have_attribute("aria-busy", "false")
    page.route("**/api/**", lambda route: route.abort())
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_contain_text("not saved")
    expect(rows.nth(1)).to_have_attribute("data-status", "corrected")
    left = waiting(site, slug, page)
    assert (len(left["terms"]), len(left["sentences"])) == (0, rows.count() - 2)

    page.unroute("**/api/**")
    for address in ("train/curve/", "train/models/"):
        page.goto(f"/projects/{slug}/{address}")
        check_accessible(page)
    page.get_by_role("link", name="Model 1", exact=True).click()
    check_accessible(page)

    text, spans = corpus.report(first, 1)
    tagged = site.client("script", slug).post(f"{site.url}/api/projects/{slug}/tag/", json={"texts": [text]}).json()
    assert spans[0] in tagged["posts"][0]["label"]
