from playwright.sync_api import expect

POSTS = [
    *({"text": f"Zoloft 50 mg gave me nausea on day {day}. It helped my anxiety."} for day in (1, 2, 3)),
    {"text": "Prozac gave me a seizure.", "date": "2024-03-01"},
    {"text": "Madopar gave me psychosis."},
    *({"text": f"Zoloft: xqzzy {number}", "label": [[8, 13, "SD"]]} for number in (1, 2, 3)),
]
BROKEN_WORDS = """() => [...document.querySelectorAll("th, th a")].flatMap(cell => [...cell.childNodes])
  .filter(node => node.nodeType === Node.TEXT_NODE)
  .flatMap(node => [...node.data.matchAll(/\\w+/g)].filter(word => {
    const range = new Range();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    return range.getClientRects().length > 1;
  })).map(word => word[0])"""


def test_a_number_opens_its_sentences_and_a_wrong_one_is_corrected(site, slug, sign_in, check_accessible):
    site.run("import", slug, site.file(slug, POSTS))
    site.run("findings", slug)
    page = sign_in()
    page.goto(f"/projects/{slug}/findings/")
    expect(page.get_by_role("heading", name="Side effects by drug")).to_be_visible()
    check_accessible(page)
    page.get_by_role("link", name="sertraline").first.click()
    check_accessible(page)
    page.get_by_role("row", name="Nausea").get_by_role("link", name="3", exact=True).first.click()
    expect(page.locator("mark.effect")).to_have_text(["nausea"] * 3)
    page.locator("summary").first.click()
    check_accessible(page)
    page.get_by_label("Kind").first.select_option("benefit")
    page.get_by_role("button", name="Save").first.click()
    expect(page.locator("mark.effect")).to_have_count(2)
    page.get_by_role("button", name="Undo", exact=True).click()
    expect(page.locator("mark.effect")).to_have_count(3)

    for tab in ("Odds ratios", "Serious events", "Split a table", "Vocabulary"):
        page.get_by_role("navigation", name="Findings").get_by_role("link", name=tab).click()
        check_accessible(page)

    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("findings/", "findings/drug/?drug=sertraline", "findings/split/", "findings/sentences/", "check/"):
        page.goto(f"/projects/{slug}/{path}")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
        assert not page.evaluate(BROKEN_WORDS), path

    page.goto(f"/projects/{slug}/review/phrases/")
    check_accessible(page)
    page.get_by_label("Concept of xqzzy").fill("shaky")
    expect(page.locator("#concepts option").first).to_have_attribute("value", "Tremor")
    page.get_by_label("Concept of xqzzy").fill("Tremor")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No phrase waits")).to_be_visible()
