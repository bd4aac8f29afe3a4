"""From findings to a report, by the pages alone."""

from playwright.sync_api import expect


def test_a_curator_groups_audits_and_reports(site, slug, sign_in, check_accessible):
    rows = [
        {"id": f"p{number}", "drug": drug, "text": f"{drug} gave me nausea in week {number}."}
        for number, drug in enumerate(["Mirapex", "Requip"] * 4)
    ]
    site.run("import", slug, site.file(slug, rows))
    site.run("findings", slug)
    page = sign_in(viewport={"width": 390, "height": 800})

    def check():
        check_accessible(page)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, page.url

    page.goto(f"/projects/{slug}/drugs/groups/")
    page.get_by_role("button", name="Add Dopamine agonists").dblclick()
    expect(page.get_by_role("button", name="Remove Dopamine agonists")).to_be_visible()
    check()

    page.goto(f"/projects/{slug}/exclusions/")
    page.get_by_label("The post's id").fill("p7")
    page.get_by_label("Reason, as the report").fill("Off topic")
    page.keyboard.press("Enter")
    expect(page.get_by_text("1 post is now excluded.")).to_be_visible()
    check()

    page.goto(f"/projects/{slug}/audits/")
    page.get_by_role("button", name="Draw the sample").dblclick()
    expect(page.get_by_text("7 of 7 posts are left to read")).to_be_visible()
    audit = page.url
    page.get_by_role("link", name="Read the sample").click()
    expect(page.locator(".editor-text")).to_contain_text("gave me nausea")

    def with_statement(row):
        at = row["text"].index("nausea")
        return row | {"statements": [{"start": at, "end": at + 6, "drug": row["drug"], "kind": "side_effect"}]}

    site.run("import", slug, site.file(f"{slug}-read", map(with_statement, rows)))
    site.run("findings", slug)
    page.goto(audit)
    cells = page.get_by_role("row", name="Nausea").get_by_role("cell")
    expect(cells).to_have_text(["side effect", "7", "100%", "exact"])
    check()

    page.get_by_role("link", name="Make the report").click()
    page.get_by_role("button", name="Make the report").dblclick()
    expect(page.get_by_role("link", name="Download")).to_have_count(1)
    check()
    page.get_by_role("link", name="Open", exact=True).click()
    expect(page.get_by_text("Dopamine agonists, 7 posts.")).to_be_visible()
    expect(page.get_by_text("excluded: Off topic")).to_be_visible()
    check()
    with page.expect_download() as saved:
        page.get_by_role("link", name="Table 1 as CSV").click()
    assert "precision" in saved.value.path().read_text(encoding="utf-8-sig")
