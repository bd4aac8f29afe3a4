import json

import pytest
from playwright.sync_api import expect

from tests import corpus
from tests.browser.network import intercept

SMALL_GRID = ["--training-shares", "100", "--dictionary-shares", "100"]


@pytest.fixture
def page(site, slug, sign_in):
    """The page of a manager whose project holds the made-up corpus."""
    site.run("import", slug, site.file(slug, corpus.rows(60)))
    return sign_in()


def decide(page, key):
    """Press a key as someone does who has read the item."""
    page.wait_for_timeout(350)
    page.keyboard.press(key)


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
    decide(page, "r")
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
    intercept(page, "**/api/**", lambda route: route.abort())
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


@pytest.fixture
def queue(site, slug, page):
    """Open a tab of Review, after a run has filled it."""
    site.run("train", slug, "--method", "paper", "--rounds", "1")

    def queue(path=""):
        tab = page.context.new_page()
        tab.goto(f"/projects/{slug}/review/{path}")
        expect(tab.locator(".review-item.current")).to_be_visible()
        return tab

    return queue


def settled(tab):
    expect(tab.locator("#queue")).to_have_attribute("aria-busy", "false")
    return [row.get_attribute("data-status") for row in tab.locator(".review-item").all()]


def correct_first(tab):
    tab.keyboard.press("c")
    tab.locator(".review-item").first.locator("[data-token]").nth(1).click()
    tab.keyboard.press("s")


def test_one_gesture_decides_one_item(queue):
    tab = queue()
    tab.locator(".review-bar").get_by_role("button", name="Approve").dblclick()
    assert settled(tab) == ["approved", "waiting", "waiting"]
    tab.wait_for_timeout(600)
    tab.locator(".review-item").nth(1).get_by_role("button", name="Reject").dblclick()
    assert settled(tab) == ["approved", "rejected", "waiting"]
    tab.keyboard.press("u")
    settled(tab)
    tab.evaluate("""() => { for (const _ of "aa") document.body.dispatchEvent(
        new KeyboardEvent("keydown", { key: "a", bubbles: true })) }""")
    assert settled(tab) == ["approved", "approved", "waiting"]


def test_an_older_tab_cannot_replace_a_decision_unseen_and_a_replaced_one_comes_back(queue, check_accessible):
    first, second = queue("sentences/"), queue("sentences/")
    correct_first(first)
    first.locator(".review-bar").get_by_role("button", name="Accept").click()
    assert settled(first)[0] == "corrected"

    second.keyboard.press("d")
    expect(second.get_by_role("status")).to_contain_text("was corrected by manager")
    row = second.locator(".review-item").first
    expect(row.locator(".shown .SYM")).to_contain_text("walked")
    second.keyboard.press("u")
    expect(second.get_by_role("status")).to_contain_text("nothing to undo")
    second.keyboard.press("k")
    second.keyboard.press("d")
    assert settled(second)[0] == "dismissed"
    row.get_by_text("Earlier decisions").click()
    check_accessible(second)

    past = queue("sentences/?decided=1")
    past.locator(".review-bar").get_by_role("button", name="Undo").click()
    assert settled(past) == ["corrected"]
    past.reload()
    expect(past.locator(".shown .SYM")).to_contain_text("walked")


def test_a_correction_that_is_not_saved_stays_on_screen(queue):
    tab = queue("sentences/")
    correct_first(tab)
    intercept(tab, "**/api/**", lambda route: route.abort())
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_contain_text("not saved")
    tab.unroute("**/api/**")
    tab.get_by_role("button", name="Save").click()
    assert settled(tab)[0] == "corrected"
    tab.reload()
    tab.get_by_role("link", name="Past decisions").click()
    expect(tab.locator(".shown .SYM")).to_contain_text("walked")


def test_review_and_training_fit_a_phone(site, slug, queue):
    site.run("experiment", slug, *["--repeats", "1", "--folds", "2", "--subsets", "1", "--rounds", "1"], *SMALL_GRID)
    tab = queue()
    tab.set_viewport_size({"width": 390, "height": 800})
    assert tab.locator(".review-item > div").first.bounding_box()["width"] > 300
    tab.goto(f"/projects/{slug}/experiments/")
    report = tab.locator("tbody th a").get_attribute("href")
    pages = ["review/", "review/sentences/", "experiments/", "train/", "train/models/", "train/readers/"]
    for address in [report, *(f"/projects/{slug}/{path}" for path in pages)]:
        tab.goto(address)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 390, address
