from playwright.sync_api import expect

from tests import corpus

PAGES = ("", "agreement/", "posts/", "settings/", "settings/members/", "settings/classes/", "dictionaries/", "imports/")


def test_the_projects_pages_fit_a_phone(site, slug, sign_in):
    rows = [{**row, "annotator": name} for row in corpus.rows(8)[:8] for name in ("model-a", "model-b")]
    site.run("import", slug, site.file(slug, rows))
    page, widths = sign_in("a.manager.with.a.long.name", viewport={"width": 390, "height": 800}), {}
    for path in PAGES:
        assert page.goto(f"/projects/{slug}/{path}").ok, path
        widths[path] = page.evaluate("document.documentElement.scrollWidth")
    assert widths == dict.fromkeys(PAGES, 390)


def test_forty_classes_with_long_names_fit_a_phone(site, slug, sign_in):
    site.run("import", slug, site.file(slug, [{"text": "zib zab"}]))
    site.python(
        "from annotate.projects.classes import add_class\n"
        f"project = Project.objects.get(slug={slug!r})\n"
        "for n in range(27): add_class(project, f'WITHDRAWAL{n}', f'Withdrawal {n} ' + 'of a kind ' * 4)"
    )
    page, widths = sign_in(viewport={"width": 390, "height": 800}), {}
    paths = ("review/", "dictionaries/", "dictionaries/imports/", "settings/classes/", "posts/", "label/")
    for path in paths:
        assert page.goto(f"/projects/{slug}/{path}").ok, path
        widths[path] = page.evaluate("document.documentElement.scrollWidth")
    assert widths == dict.fromkeys(paths, 390)
    expect(page.locator(".editor-text")).to_be_in_viewport()
