"""No label is lost between the editor and the server."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.browser.conftest import PASSWORD
from tests.browser.editing import Editor


def mark(editor, word, key):
    editor.word(word).click()
    editor.press(key)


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

    page.route("**/annotation/", lose_the_answer, times=1)
    mark(editor, "zab", "s")
    expect(page.locator("#saved")).to_have_text("Not saved")
    editor.saved()

    site.kill()
    try:
        editor.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("Your work is kept in this browser")
        second = editor.text.text_content()
        mark(editor, "zib", "e")
        editor.press("Enter")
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
    editor.press("Enter")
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
    editor.page.route("**/annotation/", lambda route: route.fulfill(status=403, json=refusal), times=1)
    editor.press("Enter")
    expect(editor.page.get_by_role("alert")).to_contain_text("could not be saved. This needs the curator role.")
    with editor.page.expect_response("**/annotation/"):
        editor.press("Enter")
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
