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
