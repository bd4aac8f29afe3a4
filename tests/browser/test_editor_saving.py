"""No label is lost between the editor and the server."""

import json
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.browser.conftest import PASSWORD
from tests.browser.editing import Editor
from tests.browser.network import intercept


def mark(editor, word, key):
    editor.word(word).click()
    editor.press(key)


def is_save(response):
    return response.request.method == "PUT"


def on_next_save(page, handle):
    waiting = [handle]
    intercept(
        page, "**/annotation/", lambda route: waiting.pop()(route) if waiting and is_save(route) else route.fallback()
    )


def test_work_survives_a_reload_a_lost_answer_and_a_dead_server(editor, site):
    editor = editor("zib zab.", "zib zab!", "zib zab?")
    page, first = editor.page, editor.text.text_content()
    mark(editor, "zib", "d")
    page.reload()
    expect(editor.text).to_have_text(first)
    assert editor.marks() == ["zib D"]

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    on_next_save(page, lose_the_answer)
    mark(editor, "zab", "s")
    expect(page.locator("#saved")).to_have_text("Not saved")
    editor.saved()

    site.kill()
    try:
        editor.decide("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Your work is kept in this browser")
        second = editor.text.text_content()
        mark(editor, "zib", "e")
        editor.decide("Enter")
        expect(page.locator("#loading")).to_contain_text("could not be loaded")
        page.goto("about:blank")
    finally:
        site.start()
    editor.open().saved()
    assert editor.gold() == {first: [[0, 3, "D"], [4, 7, "SYM"]], second: [[0, 3, "SD"]]}
    assert editor.text.text_content() not in (first, second)


def test_work_waits_for_its_own_author_to_sign_in_again(editor, sign_in):
    editor = editor("zib zab")
    page = editor.page
    colleague = sign_in("colleague")
    page.context.clear_cookies()
    mark(editor, "zib", "d")
    editor.decide("Enter")
    expect(page.get_by_role("alert")).to_contain_text("You are signed out")
    page.context.add_cookies(colleague.context.cookies())
    expect(page.get_by_role("alert")).to_contain_text("someone else’s work")
    assert editor.gold() == {}

    page.context.clear_cookies()
    with page.context.expect_page() as opened:
        page.get_by_role("alert").get_by_role("link").click()
    opened.value.fill("[name=username]", "manager")
    opened.value.fill("[name=password]", PASSWORD)
    opened.value.keyboard.press("Enter")
    editor.saved()
    assert editor.gold() == {"zib zab": [[0, 3, "D"]]}


def test_the_second_of_two_tabs_gets_a_conflict_and_keeps_its_work(editor, check_accessible):
    one = editor("zib zab")
    two = Editor(one.page.context.new_page(), one.slug).open()
    mark(one, "zib", "d")
    one.finish()
    mark(two, "zab", "s")
    expect(two.page.get_by_role("alert")).to_contain_text("was saved elsewhere")
    assert (two.marks(), two.gold()) == (["zab SYM"], {"zib zab": [[0, 3, "D"]]})
    check_accessible(two.page)
    two.page.get_by_role("button", name="Use mine").click()
    two.saved()
    two.finish()
    assert two.gold() == {"zib zab": [[4, 7, "SYM"]]}

    one.press("v")
    mark(one, "zib", "e")
    one.page.get_by_role("button", name="Use the other").click()
    expect(one.text.locator("mark")).to_have_text(["zab"])
    one.saved()


def test_a_save_that_is_refused_for_good_holds_up_no_other(editor):
    editor = editor("zib zab.", "zib zab!")
    refusal = {"detail": "This needs the curator role."}
    on_next_save(editor.page, lambda route: route.fulfill(status=403, json=refusal))
    editor.decide("Enter")
    expect(editor.page.get_by_role("alert")).to_contain_text("could not be saved. This needs the curator role.")
    with editor.page.expect_response(is_save):
        editor.decide("Enter")
    assert len(editor.gold()) == 1
    editor.page.get_by_role("button", name="Try again").click()
    editor.saved()
    assert len(editor.gold()) == 2


def test_ten_calls_at_once_get_ten_posts(site, slug):
    site.run("import", slug, site.file(slug, [{"text": f"post {number}"} for number in range(10)]))
    tokens = site.python(
        "from medlabel.site.accounts.tokens import make_token\n"
        f"project = Project.objects.get(slug={slug!r})\n"
        "for number in range(10):\n"
        "    user = User.objects.create_user(f'one-of-{number}')\n"
        "    Member.objects.create(project=project, user=user, role=1)\n"
        "    print(make_token(user, 'test')[1])"
    ).split()

    def claim(token):
        headers = {"Authorization": f"Token {token}"}
        return site.client().post(f"{site.url}/api/projects/{slug}/next/", headers=headers).json()["id"]

    with ThreadPoolExecutor(10) as pool:
        assert len(set(pool.map(claim, tokens))) == 10


def history_of(editor):
    api = f"/api/projects/{editor.slug}/posts/"
    [post] = editor.page.request.get(api).json()["results"]
    versions = editor.page.request.get(f"{api}{post['id']}/history/").json()["results"]
    return [[span["start"] for span in version["spans"]] for version in versions]


def test_each_tab_has_its_own_work_and_the_history_keeps_what_is_replaced(editor):
    one = editor("zib zab zub zeb zob")
    two = Editor(one.page.context.new_page(), one.slug).open()
    for word in ("zib", "zab", "zub"):
        mark(one, word, "d")
    one.saved()
    mark(two, "zeb", "s")
    expect(two.page.get_by_role("alert")).to_contain_text("by manager")
    expect(two.page.get_by_role("alert")).to_contain_text(
        "adds “zib” (D), “zab” (D), “zub” (D) and removes “zeb” (SYM)"
    )
    one.page.evaluate("dispatchEvent(new Event('focus'))")
    with two.page.expect_response(is_save):
        mark(two, "zob", "s")
    assert history_of(two)[0] == [12, 16]
    expect(one.page.get_by_role("alert")).to_have_count(0)
    two.page.get_by_role("button", name="Use mine").click()
    two.saved()
    assert history_of(two)[0] == [0, 4, 8]
    assert one.marks() == ["zib D", "zab D", "zub D"]


def test_a_tab_that_closes_offline_leaves_its_work_to_another(editor):
    one = editor("zib zab")
    two = Editor(one.page.context.new_page(), one.slug).open()
    two.page.evaluate("() => { window.fetch = () => Promise.reject(new Error()) }")
    mark(two, "zib", "d")
    two.press("Enter")
    expect(two.page.locator("#saved")).to_have_text("Not saved")
    one.page.evaluate("dispatchEvent(new Event('focus'))")
    with one.page.expect_response(is_save):
        two.page.close()
    assert one.gold() == {"zib zab": [[0, 3, "D"]]}


def test_a_double_click_or_a_bounced_key_finishes_one_post(editor):
    editor = editor("zib one", "zib two", "zib three", "zib four")
    status = editor.page.locator(".editor-status")
    editor.page.wait_for_load_state("networkidle")
    editor.page.get_by_role("button", name="Done").dblclick()
    expect(status).to_contain_text("only just appeared")
    editor.saved()
    assert len(editor.gold()) == 1

    editor.page.wait_for_timeout(600)
    press = "document.activeElement.dispatchEvent(new KeyboardEvent('keydown', {key: 'Enter', bubbles: true}))"
    editor.page.evaluate(f"() => {{ {press}; {press} }}")
    editor.saved()
    assert len(editor.gold()) == 2
    mark(editor, "zib", "d")  # whoever has worked on a post need not wait
    editor.press("Enter")
    editor.saved()
    assert len(editor.gold()) == 3


def test_a_correction_left_without_enter_says_so_and_comes_back(editor):
    editor = editor("zib zab.", "zib zab!")
    first = editor.text.text_content()
    editor.finish()
    editor.press("v")
    mark(editor, "zib", "d")
    expect(editor.page.locator("#saved")).to_have_text("Draft only")
    editor.page.goto(f"/projects/{editor.slug}/posts/")
    expect(editor.page.get_by_role("link", name="Your change is not finished")).to_have_count(1)
    editor.open()
    assert (editor.text.text_content(), editor.marks()) == (first, ["zib D"])


def test_an_old_tab_shows_nothing_of_whoever_signed_in_since(editor, sign_in):
    editor = editor("zib zab.", "zib zab!")
    editor.finish()
    editor.page.reload()
    expect(editor.text).to_be_visible()
    shown = editor.text.text_content()
    editor.page.context.add_cookies(sign_in("colleague").context.cookies())
    editor.press("v")
    expect(editor.page.locator(".editor-status")).to_contain_text("someone else’s work")
    assert editor.text.text_content() == shown


def test_an_open_editor_offers_a_new_class_before_it_says_that_a_post_has_none(editor, site):
    editor, offered = editor("zib one", "zib two", "zib three"), {}
    site.run("classes", editor.slug, "--add", "WD", "Withdrawal")
    for _ in range(3):
        expect(editor.text).to_be_visible()
        text = editor.text.text_content()
        offered[text] = editor.page.get_by_role("button", name="Withdrawal").count() == 1
        editor.decide("Enter")
        expect(editor.page.get_by_text(text, exact=True).locator("visible=true")).to_have_count(0)
    expect(editor.page.locator("#finished")).to_be_visible()
    editor.saved()
    lines = editor.page.request.get(f"/api/projects/{editor.slug}/export/?format=jsonl").text().splitlines()
    assert {row["text"]: "WD" in row["covers"] for row in map(json.loads, lines)} == offered
    assert list(offered.values())[::2] == [False, True]
