"""Statements in the editor, by keyboard and by pointer."""

import pytest
from playwright.sync_api import expect

from benchmarks.statement_gestures import StatementAnnotator
from medlabel.text.gold import substance
from medlabel.text.statements import KINDS, Statement
from tests.browser.editing import Editor

TEXT = "Keppra made me so angry. Then Lamictal gave Dad a rash, but zibzab eased it."


def stated(words, drug, kind, text=TEXT, **more):
    start, at = text.index(words), text.index(drug)
    generic = {"Keppra": "levetiracetam", "Lamictal": "lamotrigine"}[drug]
    place = {"start": start, "end": start + len(words), "drug_start": at, "drug_end": at + len(drug)}
    return {**place, "drug": generic, "kind": kind, **more}


@pytest.fixture
def suggesting(editor):
    """Return the editor on one post, with these statements suggested whatever the reader makes of it."""

    def suggesting(*statements, layers="both", late=False):
        opened = editor(TEXT)
        page, api = opened.page, f"/api/projects/{opened.slug}/"
        token = next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "csrftoken")
        assert page.request.patch(api, data={"layers": layers}, headers={"X-CSRFToken": token}).ok
        suggestions = [{**each, "origin": "model", "confidence": 0.6} for each in statements]

        def answer(route):
            response = route.fetch()
            if response.status != 200 or response.json().get("status") != "untouched":
                return route.fulfill(response=response)
            waits = late and route.request.method == "POST"
            route.fulfill(json={**response.json(), "statements": [] if waits else suggestions, "awaiting": waits})

        page.route("**/next/", answer)
        page.route("**/annotation/", answer)
        return opened.open()

    return suggesting


def gold(editor):
    [post] = editor.page.request.get(f"/api/projects/{editor.slug}/posts/").json()["results"]
    return [
        (each["drug"], each["kind"], post["text"][each["start"] : each["end"]], each) for each in post["statements"]
    ]


def lit(editor, end):
    return "".join(editor.text.locator(f".{end}-end").all_text_contents())


def test_statements_are_corrected_from_the_keyboard_alone(suggesting, check_accessible):
    wrong = [stated("so angry", "Keppra", "improved"), stated("Dad", "Lamictal", "benefit")]
    editor = suggesting(*wrong, stated("rash", "Keppra", "side_effect"))
    assert editor.statements()[0] == "Keppra → improved → so angry?"
    editor.press("Shift+J")
    assert (lit(editor, "drug"), lit(editor, "effect")) == ("Keppra", "so angry")
    check_accessible(editor.page)
    editor.press("1", "Shift+S", "Shift+J", "x", "Shift+Digit2", "Shift+O")
    assert editor.statements() == [
        "Keppra → side effect → so angry (stopped for it)",
        "Lamictal → side effect → rash (someone else)",
    ]
    editor.press("z", "z", "z")
    assert editor.statements()[1:] == ["Lamictal → benefit → Dad?", "Keppra → side effect → rash?"]
    editor.press("y", "y", "y", "End", "ArrowLeft", "3", "Shift+ArrowRight", "Shift+D")
    editor.press("End", "ArrowLeft", "ArrowLeft", "Enter", "Shift+V")
    assert editor.statements()[2] == "zibzab → improved → eased it (overall)"

    editor.saved()
    editor.page.reload()
    expect(editor.page.locator(".statement")).to_have_count(3)
    editor.press("Shift+J", "/")
    editor.page.keyboard.type("headache")
    expect(editor.page.locator("#concept-found button").first).to_have_text("Headache")
    editor.press("Enter")
    expect(editor.page.locator(".statement").first).to_contain_text("Headache")
    editor.finish()
    angry, rash, eased = gold(editor)
    assert [each[:3] for each in (angry, rash, eased)] == [
        ("levetiracetam", "side_effect", "so angry"),
        ("lamotrigine", "side_effect", "rash"),
        ("zibzab", "improved", "eased it"),
    ]
    assert (angry[3]["stopped"], angry[3]["code"], rash[3]["who"], eased[3]["overall"]) == (
        True,
        "ml:headache",
        "other",
        True,
    )


def test_each_correction_is_one_click_in_a_project_of_statements_alone(suggesting, check_accessible):
    wrong = [stated("so angry", "Keppra", "improved"), stated("Dad", "Lamictal", "benefit")]
    editor = suggesting(*wrong, stated("rash", "Keppra", "side_effect"), layers="statements")
    rows = editor.page.locator(".statement")
    assert editor.marks() == []
    rows.nth(0).get_by_role("button", name="side effect", exact=True).click()
    rows.nth(2).get_by_role("button", name="Move it to Lamictal").click()
    rows.nth(1).get_by_role("button", name="Delete the statement").dblclick()
    for _ in range(2):  # the same words again go to the other drug
        editor.drag(editor.word("eased"), editor.word("it"))
        editor.page.get_by_role("group", name="Kinds").get_by_role("button", name="no effect").click()
    assert editor.statements() == [
        "Keppra → side effect → so angry",
        "Lamictal → side effect → rash",
        "Lamictal → no effect → eased it",
        "Keppra → no effect → eased it",
    ]
    editor.word("zibzab").click(modifiers=["Shift"])
    editor.page.set_viewport_size({"width": 390, "height": 660})
    editor.page.evaluate("scrollTo(0, 0)")
    expect(editor.word("Keppra")).to_be_in_viewport()
    assert editor.page.evaluate("document.documentElement.scrollWidth") <= 390
    check_accessible(editor.page)
    editor.finish()
    assert [drug for drug, *_ in gold(editor)] == ["levetiracetam", "lamotrigine", "lamotrigine", "zibzab"]


def test_enter_accepts_spans_and_late_statements_together(suggesting):
    editor = suggesting(stated("so angry", "Keppra", "side_effect"), late=True)
    expect(editor.page.locator(".statement.suggested")).to_have_count(1)
    editor.finish()
    assert [each["origin"] for *_, each in gold(editor)] == ["accepted"]
    assert [0, 6, "D"] in editor.gold()[TEXT]


def test_a_curator_settles_statements_and_a_reload_reopens_nothing(editor, check_accessible):
    agreed = stated("so angry", "Keppra", "side_effect")
    versions = {
        "a": [agreed, stated("Dad", "Lamictal", "benefit"), stated("rash", "Lamictal", "side_effect")],
        "b": [agreed, stated("a rash", "Keppra", "worsened")],
    }
    rows = [{"id": "p", "text": TEXT, "annotator": name, "statements": own} for name, own in versions.items()]
    editor = editor(*rows, path="disputes/")
    caption = editor.page.locator(".differences caption")
    expect(caption).to_contain_text("2 of 2")
    check_accessible(editor.page)
    editor.press("0")
    editor.saved()
    editor.page.reload()
    expect(caption).to_contain_text("1 of 2")
    editor.press("1")
    editor.finish()
    assert [each[:3] for each in gold(editor)] == [
        ("levetiracetam", "side_effect", "so angry"),
        ("lamotrigine", "side_effect", "rash"),
    ]


def test_a_reading_list_goes_in_its_order_and_shows_a_replys_parent(editor, site):
    first = editor("I started Sinemet.", {"text": "It made me sick.", "parent": "p0"}, "zib")
    listed = site.python(
        f"project = Project.objects.get(slug={first.slug!r})\n"
        "listed = ReadingList.objects.create(project=project, title='A sample')\n"
        "for position, key in enumerate(['p1', 'p2']):\n"
        "    ListedPost.objects.create(list=listed, post=project.posts.get(key=key), position=position)\n"
        "print(listed.pk)"
    ).strip()
    editor = Editor(first.page, first.slug).open(f"lists/{listed}/")
    expect(editor.page.locator(".parent")).to_contain_text("I started Sinemet.")
    assert (editor.text.text_content(), editor.marks(), editor.statements()) == ("It made me sick.", [], [])
    editor.word("sick").click()
    editor.press("1")
    [line] = editor.statements()
    assert "levodopa" in line
    editor.finish()
    expect(editor.text).to_have_text("zib")
    expect(editor.page.locator("#done-count")).to_have_text("1 of 2 read")


def test_a_class_of_the_projects_own_has_its_key_and_colour(editor, site):
    editor = editor("zib zab")
    site.python(
        "from annotate.projects.classes import add_class\n"
        f"project = Project.objects.get(slug={editor.slug!r})\n"
        "add_class(project, 'WD', 'Withdrawal', key='W'), add_class(project, 'OFF', 'Off-label use')"
    )
    editor.open().word("zib").click()
    editor.press("Shift+W")
    editor.word("zab").click()
    editor.page.get_by_role("button", name="Off-label use").click()
    colours = editor.text.locator("mark").evaluate_all("marks => marks.map(m => getComputedStyle(m).backgroundColor)")
    assert (editor.marks(), len(set(colours))) == (["zib WD", "zab OFF"], 2)
    editor.finish()
    assert editor.gold() == {"zib zab": [[0, 3, "WD"], [4, 7, "OFF"]]}


def test_the_benchmarks_gestures_turn_suggestions_into_gold(suggesting):
    suggested = [
        stated("so angry", "Keppra", "improved"),
        stated("Dad", "Lamictal", "benefit"),
        stated("rash", "Keppra", "side_effect"),
    ]
    unlisted = {"drug": "zibzab", "drug_start": TEXT.index("zibzab"), "drug_end": TEXT.index(" eased")}
    right = [
        stated("so angry", "Keppra", "side_effect", stopped=True),
        stated("gave", "Keppra", "worsened"),
        stated("a rash", "Lamictal", "indication"),
        stated("rash", "Lamictal", "side_effect", who="other"),
        stated("eased it", "Keppra", "improved") | unlisted,
    ]
    editor = suggesting(*suggested, layers="statements")
    page, api = editor.page, f"/api/projects/{editor.slug}/posts/"
    shown = page.request.get(f"{api}{page.request.get(api).json()['results'][0]['id']}/annotation/").json()
    gestures = StatementAnnotator({**shown, "statements": suggested}, exact=True).gestures(
        [Statement(**s) for s in right]
    )
    assert len({gesture.kind for gesture in gestures}) == 11

    def on_line(gesture, name):
        row = page.locator(
            ".statement", has=page.locator(f".words:text-is('{TEXT[gesture.row.start : gesture.row.end]}')")
        )
        row.get_by_role("button", name=name).last.click()

    def drag(gesture):
        edges = [[token[side] for token in shown["tokens"]].index(gesture.value[side]) for side in (0, 1)]
        editor.drag(*(editor.text.locator("[data-token]").nth(index) for index in edges))

    flags = {"who": "Someone else", "stopped": "Stopped for it", "overall": "Overall"}
    play = {
        "delete": lambda gesture: on_line(gesture, "Delete"),
        "kind": lambda gesture: on_line(gesture, KINDS[gesture.value]),
        "next drug": lambda gesture: on_line(gesture, "Move it"),
        "select": lambda gesture: on_line(gesture, "→"),
        "words": drag,
        "add": lambda gesture: page.locator(f".kinds .{gesture.value}").click(),
        "drug": lambda gesture: page.get_by_role("group", name="Drug").locator("button").nth(gesture.value).click(),
        "other words": lambda _: page.get_by_role("button", name="Other words").click(),
        "drug's words": drag,
        "flag": lambda gesture: page.get_by_role("group", name="Details").get_by_text(flags[gesture.value]).click(),
        "finish": lambda _: editor.finish(),
    }
    for gesture in gestures:
        play[gesture.kind](gesture)
    assert [substance(Statement(**each)) for *_, each in gold(editor)] == [
        substance(Statement(**each)) for each in right
    ]
