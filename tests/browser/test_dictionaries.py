from playwright.sync_api import expect


def test_a_manager_edits_and_imports_terms(sign_in, slug, check_accessible):
    page = sign_in()
    page.goto(f"/projects/{slug}/dictionaries/?label=SD")
    page.get_by_label("New terms").fill("Jelly legs\nsticky feet")
    page.get_by_role("button", name="Add to SD").click()
    page.get_by_label("sticky feet").check()
    page.get_by_role("button", name="Move ticked terms to").click()
    expect(page.get_by_role("status")).to_have_text("1 term moved from SD to SYM.")
    check_accessible(page)

    page.get_by_role("link", name="Import terms").click()
    page.get_by_label("Files").set_input_files({"name": "mine.txt", "mimeType": "text/plain", "buffer": b"wobbles\n"})
    page.get_by_label("Class").select_option("SYM")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("cell", name="Added 1 to SYM.")).to_be_visible()
    check_accessible(page)

    page.goto(f"/projects/{slug}/dictionaries/")
    page.get_by_label("Search every class").fill("Wobbles")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Symptom")).to_be_visible()
    expect(page.get_by_label("wobbles")).to_be_visible()


def test_a_second_tab_cannot_undo_a_move_unseen(sign_in, slug, check_accessible):
    first = sign_in()
    second = first.context.new_page()
    for page in (first, second):
        page.goto(f"/projects/{slug}/dictionaries/?label=SD&q=hiccups")
        page.get_by_label("hiccups", exact=True).check()
    first.get_by_role("button", name="Move ticked terms to").click()
    expect(first.get_by_role("status")).to_contain_text("1 term moved")
    second.get_by_role("button", name="Remove ticked terms").click()
    expect(second.get_by_text("Meanwhile manager moved “hiccups” from SD to SYM")).to_be_visible()
    second.get_by_role("link", name="History").click()
    expect(second.get_by_role("cell", name="manager moved")).to_have_count(1)
    check_accessible(second)
