"""The Check queue. Its statements come as a model's from a file, so that the tests do not depend on the reader."""

import pytest
from playwright.sync_api import expect

from tests.browser.network import intercept
from tests.findings.conftest import unmarked

POSTS = [
    "😀 Zoloft gave me a [seizure|0.6].",
    "Zoloft and Prozac together: [nausea|0.9], and a cough too.",
    "Zoloft eased my [pain|0.8].",
    "On Zoloft I have <b>[xqzzy|0.7]</b>.",
    "Zoloft, and maybe an [itch|0.1].",
]
READ = """
from annotate.models import Post
from medlabel.text.statements import Statement
from training.readers.models import LanguageModelReading as Reading
for post, statements in zip(Post.objects.filter(project__slug={slug!r}).order_by("pk"), {statements!r}):
    Reading.objects.create(post=post, project=post.project, model="scripted", statements=statements, spans=[])
"""


def read_as(post):
    """A post is a marked text, or a list of markings of one text, whose statements may then overlap."""
    readings = [unmarked(each) for each in ([post] if isinstance(post, str) else post)]
    return readings[0][0], [each for _, statements in readings for each in statements]


@pytest.fixture
def queue(request, site, slug, sign_in):
    texts, statements = zip(*map(read_as, getattr(request, "param", POSTS)), strict=True)
    site.run("import", slug, site.file(slug, [{"id": f"p{n}", "text": text} for n, text in enumerate(texts)]))
    site.run("shell", "--command", READ.format(slug=slug, statements=statements))
    site.run("findings", slug)
    page = sign_in()
    page.goto(f"/projects/{slug}/check/")
    expect(page.locator("#claim")).to_have_text("sertraline → side effect → seizure")
    return page


def press(page, key, then=None):
    page.wait_for_timeout(320)  # nobody can decide an item that has only just appeared
    page.keyboard.press(key)
    if then:
        expect(page.locator("#claim")).to_contain_text(then)


def checks(page, slug):
    expect(page.locator("#queue")).to_have_attribute("aria-busy", "false")
    made = reversed(page.request.get(f"/api/projects/{slug}/checks/").json()["results"])
    return [
        (each["verb"], *(each["right"][key] for key in ("drug", "kind") if each["right"]))
        for each in made
        if not each["undone_by"]
    ]


def test_the_queue_is_worked_from_the_keyboard(queue, slug, check_accessible):
    page = queue
    expect(page.locator("#sentence mark")).to_have_text(["seizure"])
    expect(page.locator(".left")).to_have_text("4 left and 1 below the threshold")
    check_accessible(page)
    press(page, "r", then="nausea")
    press(page, "u", then="seizure")
    press(page, "s")
    press(page, "Enter", then="nausea")

    press(page, "m")
    check_accessible(page)
    page.keyboard.type("a Cough\n")
    expect(page.locator("#others")).to_contain_text("sertraline → side effect → a cough")
    press(page, "q", then="pain")
    press(page, "3", then="xqzzy")

    press(page, "c")
    page.keyboard.type("no such thing\n")
    expect(page.locator("#concept-dialog [role=alert]")).to_contain_text("neither the name nor the code")
    page.locator("#concept-dialog input").fill("Tremor")
    page.keyboard.press("Enter")
    expect(page.locator("#notes")).to_contain_text("Counted as Tremor")
    press(page, "d")
    page.keyboard.type("Paxil\n")
    expect(page.locator("#end")).to_contain_text("Every counted statement here is checked")
    check_accessible(page)
    press(page, "b", then="itch")
    press(page, "r")
    expect(page.locator("#end")).to_contain_text("Nothing here is unchecked")

    assert checks(page, slug) == [
        ("changed", "sertraline", "side_effect"),
        ("added", "sertraline", "side_effect"),
        ("changed", "fluoxetine", "side_effect"),
        ("changed", "sertraline", "improved"),
        ("changed", "paroxetine", "side_effect"),
        ("rejected",),
    ]
    rows = page.request.get(f"/api/projects/{slug}/findings/?drug=paxil").json()["results"]
    assert [(row["effect"], row["confirmed"]) for row in rows] == [("Tremor", 1)]
    page.get_by_role("link", name="All checks").click()
    check_accessible(page)


def test_a_double_click_or_a_bounced_key_decides_one_item(queue, slug):
    queue.wait_for_timeout(320)
    queue.get_by_role("button", name="Confirm a").dblclick()
    expect(queue.locator("#claim")).to_contain_text("nausea")
    queue.wait_for_timeout(320)
    queue.evaluate(
        "for (const _ of [1, 2]) document.body.dispatchEvent(new KeyboardEvent('keydown', {key: 'r', bubbles: true}))"
    )
    expect(queue.locator("#claim")).to_contain_text("pain")
    assert [each[0] for each in checks(queue, slug)] == ["confirmed", "rejected"]


def test_a_second_tab_cannot_overrule_the_first_and_a_failed_save_comes_back(queue, slug):
    other = queue.context.new_page()
    other.goto(queue.url)
    expect(other.locator("#claim")).to_contain_text("seizure")
    press(queue, "a", then="nausea")
    assert len(checks(queue, slug)) == 1
    press(other, "r")
    expect(other.locator("#refusal")).to_contain_text("manager confirmed “seizure”")

    intercept(queue, "**/checks/", lambda route: route.abort())
    press(queue, "r")
    expect(queue.locator("#refusal")).to_contain_text("not saved")
    expect(queue.locator("#claim")).to_contain_text("nausea")
    expect(queue.locator("#left")).to_have_text("3 left")
    assert [each[0] for each in checks(queue, slug)] == ["confirmed"]


@pytest.mark.parametrize(
    "queue", [["Zoloft: [seizure|0.9]? No [seizure|0.8], but [nausea|0.7]."]], indirect=True, ids=["a"]
)
def test_a_repeat_of_a_rejected_statement_leaves_the_queue(queue):
    press(queue, "r", then="nausea")
    expect(queue.locator(".left")).to_have_text("1 left and 1 below the threshold")


TWINS = ["Zoloft: a [seizure|0.9] at night, and [nausea|0.7].", "Zoloft: a [seizure at night|0.8], and nausea."]


@pytest.mark.parametrize("queue", [[TWINS]], indirect=True, ids=["a"])
def test_a_statement_that_says_the_same_in_overlapping_words_leaves_the_queue_with_the_checked_one(queue):
    press(queue, "r", then="nausea")
    expect(queue.locator(".left")).to_have_text("1 left and 1 below the threshold")
    press(queue, "u", then="seizure")
    expect(queue.locator("#left")).to_have_text("3 left")
