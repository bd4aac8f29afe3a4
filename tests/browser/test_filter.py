from playwright.sync_api import expect


def test_a_project_of_flags_trains_a_filter_and_sorts_its_posts(site, slug, sign_in, check_accessible):
    texts = {"Zoloft gave me awful nausea": 1, "We went out shopping": 0}
    rows = [{"text": f"{text} on day {day}", "side_effect": flag} for day in range(40) for text, flag in texts.items()]
    site.run("import", slug, site.file("flags", rows))
    page = sign_in()
    page.goto(f"/projects/{slug}/train/")
    page.locator("summary").click()
    page.get_by_label("Side-effect filter").select_option("svm")
    page.get_by_role("button", name="Start a run").click()
    page.get_by_role("link", name="Model 1").click(timeout=150_000)
    expect(page.get_by_text("The SVM filter learnt from")).to_be_visible()
    check_accessible(page)
    page.get_by_role("link", name="See the likeliest posts first").click()
    expect(page.locator("select[name=order]")).to_have_value("side_effect")
