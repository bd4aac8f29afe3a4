"""Chromium against a real `medlabel serve`. The tests share one site, so each makes a project of its own."""

import re
import shutil
import zlib

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from tests.browser.editing import Editor
from tests.site import Site

PASSWORD = "correct horse battery"
TIMEOUT_MS = 30_000


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        pytest.skip("Chromium is not on PATH.")
    expect.set_options(timeout=TIMEOUT_MS)
    # Not for the whole session: while Playwright's event loop runs, Django refuses to query.
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def site(browser, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("browser") / "home")
    yield site.start()
    site.stop()


@pytest.fixture
def slug(request):
    """A project name that no other test uses."""
    name = re.sub(r"[^a-z0-9]+", "-", request.node.name.lower())[-50:].strip("-")
    return f"{name}-{zlib.crc32(request.node.nodeid.encode()):x}"


@pytest.fixture
def new_page(browser):
    """Open a page with cookies of its own. A script error or a breach of the CSP fails the test."""
    contexts, errors = [], []

    def note(message):
        # A refused or failed request is for the test to judge, unless one of our own files is missing.
        request_failed = re.match("Failed to load resource|Response Status Error|htmx:", message.text)
        file_missing = "status of 404" in message.text and "/static/" in message.location["url"]
        if message.type == "error" and (file_missing or not request_failed):
            errors.append(message.text)

    def new_page(site, **options):
        context = browser.new_context(base_url=site.url, **options)
        context.set_default_timeout(TIMEOUT_MS)
        context.on("console", note)
        context.on("weberror", lambda error: errors.append(str(error.error)))
        contexts.append(context)
        return context.new_page()

    yield new_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def sign_in(site, slug, new_page):
    """Return a page signed in as a member of the test's project, which is made if need be."""

    def sign_in(name="manager", role="manager", project=slug, **options):
        link = site.run("user", name, "--project", project, "--role", role, "--link").strip()
        page = new_page(site, **options)
        page.goto(link)
        page.fill("[name=password1]", PASSWORD)
        page.fill("[name=password2]", PASSWORD)
        page.get_by_role("button", name="Set the password").click()
        page.wait_for_url(f"{site.url}/")
        return page

    return sign_in


@pytest.fixture
def check_accessible():
    """Run axe-core on the page as it stands, in light and dark."""

    def check_accessible(page):
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            page.evaluate("new Promise(requestAnimationFrame)")  # a page hears of the change at its next frame
            results = Axe().run(page)
            assert not results.violations_count, f"{page.url} ({scheme})\n{results.generate_report()}"

    return check_accessible


@pytest.fixture
def editor(site, slug, sign_in):
    """Import posts, given as texts or as JSONL rows, and return the manager's labelling page."""

    def editor(*posts, path=""):
        rows = [{"text": post} if isinstance(post, str) else post for post in posts]
        site.run("import", slug, site.file(slug, [{"id": f"p{number}", **row} for number, row in enumerate(rows)]))
        return Editor(sign_in(), slug).open(path)

    return editor
