from playwright.sync_api import expect


def test_a_member_makes_and_revokes_a_token(site, sign_in, check_accessible):
    page = sign_in()
    page.goto("/account/tokens/")
    page.get_by_label("What it is for").fill("my script")
    page.get_by_role("button", name="Make a token").click()
    expect(page.locator(".secret")).to_be_visible()
    check_accessible(page)
    page.get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("my script")).to_have_count(0)


def test_the_api_docs_load_from_this_machine_alone(site, sign_in, check_accessible):
    page, requested = sign_in(), []
    page.on("request", lambda request: requested.append(request.url))
    page.goto("/api/docs/")
    expect(page.get_by_text("The projects that you belong to")).to_be_visible()  # only what is in view is drawn
    check_accessible(page)
    assert all(url.startswith(site.url) for url in requested)


def test_a_manager_removes_a_member_and_erases_the_project(site, slug, sign_in, check_accessible):
    page = sign_in()
    site.run("user", "leaver", "--project", slug)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"/projects/{slug}/settings/")
    check_accessible(page)
    page.get_by_role("link", name="Members").click()
    check_accessible(page)
    page.get_by_role("row", name="leaver").get_by_role("button", name="Remove").click()
    expect(page.get_by_text("leaver is no longer a member")).to_be_visible()
    page.get_by_role("link", name="Erase").click()
    page.get_by_label("Type the project's name").fill(slug)
    page.get_by_role("button", name="Erase the project").click()
    expect(page.get_by_text("The project is erased.")).to_be_visible()
    assert page.goto(f"/projects/{slug}/settings/").status == 404
    check_accessible(page)
