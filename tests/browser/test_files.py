from playwright.sync_api import expect

POSTS = """Forum posts, spring

ID;Story;Medication;Posted;start;end;label
007;Nausea all day on 25/100 mg. Write to jo@example.org;Sinemet;01/02/2024;0;6;ADR
008;My skin didn’t stop itching at night;Azilect;03/02/2024;20;27;Skin
"""


def test_preview_correct_import_export_and_undo(sign_in, slug, check_accessible):
    page = sign_in()
    page.goto(f"/projects/{slug}/imports/")
    check_accessible(page)
    page.set_input_files("#files", {"name": "posts.csv", "mimeType": "text/csv", "buffer": POSTS.encode("cp1252")})
    page.get_by_role("button", name="Preview").click()
    expect(page.get_by_label("Problems")).to_contain_text("row 5: “Skin” is not a class")
    check_accessible(page)

    page.get_by_label("Skin (1)").select_option("SD")
    expect(page.locator("#seen mark")).to_have_text(["NauseaSD", "itchingSD"])
    page.get_by_label("Dates such as").select_option("day-first")
    expect(page.get_by_label("Problems")).to_have_count(0)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".stats")).to_contain_text("E-mail addresses masked")
    check_accessible(page)
    report = page.url

    page.goto(f"/projects/{slug}/export/")
    check_accessible(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    first = download.value.path().read_text(encoding="utf-8").splitlines()[1]
    assert first.startswith("007,0,6,SD,Nausea,") and "Sinemet,2024-02-01" in first and "example.org" not in first

    page.goto(report)
    page.get_by_role("link", name="Undo this import").click()
    expect(page.get_by_role("listitem").filter(has_text="Posts:")).to_have_text("Posts: 2")
    check_accessible(page)
    page.get_by_role("button", name="Undo the import").click()
    expect(page.get_by_text("This import was undone.")).to_be_visible()


REVIEWS = """id,title,body,Reviewer name,clinic,rating
1,Coming off it,Zaps in my head for a week after I stopped.,Jo Lee,North,2
"""


def test_choose_texts_keep_a_column_and_drop_it(sign_in, slug, check_accessible):
    page = sign_in()
    page.goto(f"/projects/{slug}/imports/")
    page.set_input_files("#files", {"name": "reviews.csv", "mimeType": "text/csv", "buffer": REVIEWS.encode()})
    page.get_by_role("button", name="Preview").click()
    texts, others = (page.get_by_role("group", name=name) for name in ("The post’s text", "Other columns to keep"))
    expect(page.locator(".post-text")).to_contain_text("Coming off it")
    texts.get_by_label("title").uncheck()
    expect(page.locator(".post-text")).to_have_text("Zaps in my head for a week after I stopped.")
    others.get_by_label("clinic").check()
    expect(page.get_by_role("row", name="clinic")).to_contain_text("kept")
    check_accessible(page)
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator(".stats")).to_contain_text("Posts added")

    page.goto(f"/projects/{slug}/imports/")
    page.get_by_role("link", name="Stored columns").click()
    expect(page.get_by_role("rowheader")).to_have_text(["clinic", "rating"])
    check_accessible(page)
    page.get_by_label("clinic").check()
    page.get_by_role("button", name="Drop the ticked columns").click()
    expect(page.get_by_role("rowheader")).to_have_text(["rating"])
