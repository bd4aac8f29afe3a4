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
