"""The whole loop as a new user walks it: in the browser alone, from the first start to the export."""

import csv
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from medlabel.site.navigation import STEPS
from tests import corpus
from tests.site import Site

RUN_MS = 240_000
READING_MS = 350  # a key decides nothing on an item that has only just appeared


@pytest.fixture
def fresh_site(browser, tmp_path):
    site = Site(tmp_path / "home", MEDLABEL_ENCODER=str(tmp_path))  # an empty folder: nothing is downloaded
    yield site.start()
    site.stop()


def press(page, name):
    page.get_by_role("button", name=name).click()


def open_tab(page, name):
    step = next(step for step, tabs in STEPS.items() if name in (tab.title for tab in tabs))
    page.get_by_role("navigation", name="Steps").get_by_role("link", name=step, exact=True).click()
    if len(STEPS[step]) > 1:
        page.get_by_role("navigation", name="Project").get_by_role("link", name=name, exact=True).click()


def sign_up(page, link, name):
    page.goto(link)
    page.get_by_label("Name").fill(name)
    for label in ("New password", "The same again"):
        page.get_by_label(label).fill("correct horse battery")
    press(page, "Create the account")
    expect(page.get_by_text(f"You are signed in as {name}.")).to_be_visible()


def upload(page, path):
    open_tab(page, "Import")
    page.get_by_label("Files").set_input_files(path)
    press(page, "Preview")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("link", name="Start labelling")).to_be_visible(timeout=RUN_MS)


def label(page, keys):
    """Mark each post's made-up word with the class that its key stands for."""
    open_tab(page, "Label")
    text = page.locator(".editor-text")
    for _ in keys:
        word = re.search("|".join(keys), text.text_content())
        page.keyboard.press(keys[word[0]])
        text.get_by_text(word[0], exact=True).click()
        expect(text.locator("mark", has_text=word[0])).to_be_visible()
        page.wait_for_timeout(READING_MS)
        page.keyboard.press("Enter")
        expect(text.filter(visible=True).get_by_text(word[0], exact=True)).to_have_count(0)
    expect(page.locator("#saved")).to_have_text("Saved")


def run(page):
    open_tab(page, "Train")
    page.locator("summary", has_text="Settings").click()
    page.select_option("[name=method]", "paper")
    page.fill("[name=rounds]", "2")
    press(page, "Start a run")
    expect(page.get_by_text("came out of this run")).to_be_visible(timeout=RUN_MS)


def download(page, folder, labels, format):
    open_tab(page, "Export")
    page.check(f"[name=labels][value={labels}]")
    page.check(f"[name=format][value={format}]")
    with page.expect_download() as started:
        press(page, "Download")
    started.value.save_as(folder / f"{labels}.{format}")
    return folder / f"{labels}.{format}"


def test_from_the_first_start_to_the_export(fresh_site, new_page, check_accessible, tmp_path):
    site, ann, bob = fresh_site, new_page(fresh_site), new_page(fresh_site)
    ann.goto("/")
    check_accessible(ann)
    sign_up(ann, re.search(r"http\S+/link/\S+", site.log.read_text())[0], "ann")
    ann.get_by_label("Name").fill("Pills")
    press(ann, "Create the project")

    open_tab(ann, "Project")
    ann.get_by_label("Posts labelled twice").fill("100")
    ann.get_by_label("Retrain the model").uncheck()
    press(ann, "Save the settings")
    ann.get_by_role("link", name="Members").click()
    press(ann, "Make an invitation link")
    sign_up(bob, ann.locator(".secret").text_content(), "bob")

    (tmp_path / "posts.csv").write_text("id;Review\n1;It gave me zib\n2;Then came zab\n")
    upload(ann, tmp_path / "posts.csv")
    label(ann, {"zib": "e", "zab": "e"})
    label(bob, {"zib": "e", "zab": "s"})

    open_tab(ann, "Agreement")
    # Of 7 tokens they agree on 6, and would by chance on (5 × 5 + 2 × 1) / 49: κ = 15 / 22.
    expect(ann.get_by_role("row", name="ann and bob")).to_contain_text("0.68")
    ann.get_by_role("link", name="Settle 1 disputed post").click()
    press(ann, "Take bob’s")
    ann.wait_for_timeout(READING_MS)
    press(ann, "Make gold")
    expect(ann.get_by_text("No other dispute waits")).to_be_visible()
    expect(ann.locator("#saved")).to_have_text("Saved")

    open_tab(ann, "Project")
    ann.get_by_label("Posts labelled twice").fill("0")
    press(ann, "Save the settings")
    upload(ann, site.file("corpus", corpus.rows(30)))
    run(ann)

    open_tab(ann, "Review")
    terms = ann.locator(".review-item")
    expect(ann.locator(".review-item.current")).to_be_visible()
    approved, rejected = (row.get_attribute("data-name") for row in terms.all()[:2])
    for key in "ar":
        ann.wait_for_timeout(READING_MS)
        ann.keyboard.press(key)
    expect(terms.nth(1)).to_have_attribute("data-status", "rejected")
    expect(ann.locator("#queue")).to_have_attribute("aria-busy", "false")
    run(ann)
    expect(ann.locator("table.rounds")).to_contain_text("1 approved, 1 rejected")
    open_tab(ann, "Review")
    assert not {approved, rejected} & {row.get_attribute("data-name") for row in terms.all()}
    ann.goto(f"/projects/pills/dictionaries/?label=SD&q={approved}")
    expect(ann.get_by_role("checkbox", name=approved)).to_be_visible()

    with download(ann, tmp_path, "gold", "csv").open(encoding="utf-8-sig", newline="") as file:
        gold = {(row["id"], row["start"], row["end"], row["label"]) for row in csv.DictReader(file)}
    assert {("1", "11", "14", "SD"), ("2", "10", "13", "SYM")} <= gold
    conll = download(ann, tmp_path, "model", "conll")
    assert f"{approved}\tB-SD" in conll.read_text()
    subprocess.run([sys.executable, "-m", "spacy", "convert", conll, tmp_path, "--converter", "ner"], check=True)
    assert conll.with_suffix(".spacy").stat().st_size
    assert "the pills" not in site.log.read_text()
