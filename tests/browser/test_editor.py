"""The editor's gestures. Made-up words keep the dictionaries from suggesting where a test wants to mark."""

import random

from playwright.sync_api import expect

from benchmarks.gestures import Annotator
from medlabel.text.spans import Span

# Each post, the first and last word of each span in the order of marking, and the offsets that must come out.
OFFSETS = {
    "😩😩 bad nausea": ([("nausea", "nausea")], [(7, 13)]),
    "Day 1\r\nDay 2\r\nleg pain": ([("leg", "pain")], [(14, 22)]),
    "rash and fever": ([("rash", "rash"), ("fever", "fever")], [(0, 4), (9, 14)]),
    "muscle\n  pain": ([("muscle", "pain")], [(0, 13)]),
    "nausea vomiting": ([("nausea", "nausea"), ("vomiting", "vomiting")], [(0, 6), (7, 15)]),
    "nausea/vomiting,dizzy...tired pain.it 20MG": (
        [(word, word) for word in ("vomiting", "dizzy", "tired", "it", "MG")],
        [(7, 15), (16, 21), (24, 29), (35, 37), (40, 42)],
    ),
    "<b>x</b> <script>alert(1)</script>": ([("alert", "alert")], [(17, 22)]),
}


def test_offsets_are_right_whatever_the_text_holds(editor):
    editor = editor(*OFFSETS)
    for _ in OFFSETS:
        words, tokens = OFFSETS[editor.text.text_content()][0], editor.text.locator("[data-token]")
        editor.press("o")
        editor.drag(tokens.first, tokens.last)
        editor.press("e")
        for first, last in words:
            if first == last:
                editor.word(first).click()
            else:
                editor.drag(editor.word(first), editor.word(last))
        editor.finish()
    assert editor.gold() == {text: [[*ends, "SD"] for ends in spans] for text, (_, spans) in OFFSETS.items()}
    expect(editor.page.locator("#finished")).to_contain_text("No post is left")


def test_everything_works_from_the_keyboard_alone(editor, check_accessible):
    editor = editor("Zoloft gave zib zab zub, then zib zab and nausea")
    assert editor.marks() == ["Zoloft D?", "nausea SD?"]
    editor.press("ArrowRight", " ", "ArrowRight", "ArrowRight", "Shift+ArrowRight", "Shift+ArrowRight", "s")
    assert editor.marks() == ["Zoloft D", "zib zab zub SYM", "nausea SD?"]
    editor.press("Shift+ArrowLeft", ",")
    assert editor.marks()[1] == "gave zib zab SYM"
    editor.press(".", "a", "j", "e", "j", "x")
    assert editor.marks() == ["Zoloft D", "zib zab SYM", "zib zab SD"]
    editor.press("z", "Control+z", "y", "k", "k", "w")
    assert editor.marks() == ["Zoloft D", "zib zab SYM", "zib zab SD", "nausea SD?"]
    expect(editor.page.locator(".editor-status")).to_contain_text("“zib zab” is now in the dictionary")

    editor.press("End")
    expect(editor.page.locator(".editor-concept")).to_contain_text("Nausea")
    check_accessible(editor.page)
    editor.press("/")
    editor.page.keyboard.type("headache")
    expect(editor.page.locator("#concept-found button").first).to_have_text("Headache")
    check_accessible(editor.page)
    editor.press("Enter")
    expect(editor.page.locator(".editor-concept")).to_contain_text("Headache")

    for key, words in (("?", "Move the left edge"), ("l", "puts down to a treatment")):
        editor.press(key)
        expect(editor.page.get_by_role("dialog")).to_contain_text(words)
        check_accessible(editor.page)
        editor.press("Escape")
    editor.press("f")
    editor.page.keyboard.type("Is this real?\n")
    expect(editor.page.locator(".editor-status")).to_contain_text("Flagged")
    editor.finish()

    [post] = editor.page.request.get(f"/api/projects/{editor.slug}/posts/").json()["results"]
    assert [(span["origin"], span["code"]) for span in post["gold"]] == [
        ("accepted", ""),
        ("drawn", ""),
        ("drawn", ""),
        ("accepted", "ml:headache"),
    ]
    editor.page.get_by_role("link", name="Flags", exact=True).click()
    expect(editor.page.locator("article")).to_contain_text("Is this real?")
    check_accessible(editor.page)


def test_skip_go_back_and_restore(editor, check_accessible):
    editor = editor("zib one", "zib two", "zib three")
    first = editor.text.text_content()
    editor.word("zib").click()
    editor.press("d")
    editor.finish()
    second = editor.text.text_content()
    editor.decide("q")
    editor.press("v")
    expect(editor.page.locator("#post-state")).to_have_text("Skipped")
    editor.page.reload()
    expect(editor.text).to_have_text(second)
    editor.press("v")
    expect(editor.text).to_have_text(first)
    editor.word("zib").click()
    editor.press("s")
    expect(editor.page.locator("#post-state")).to_contain_text("Changed")
    editor.press("q")
    expect(editor.page.locator(".editor-status")).to_contain_text("only once you press Enter")
    editor.finish()
    assert {text: spans[0] for text, spans in editor.gold().items()} == {first: [0, 3, "SYM"]}

    editor.press("v", "h")
    editor.page.get_by_role("button", name="Restore as my labels").last.click()
    expect(editor.page.locator("article")).to_have_count(3)
    assert editor.gold()[first][0] == [0, 3, "D"]
    check_accessible(editor.page)


def test_an_imported_edge_inside_a_word_survives_an_edit(editor):
    editor = editor({"text": "headache zib", "label": [[4, 8, "SD"]]}, "zab")
    editor.page.goto(f"/projects/{editor.slug}/posts/?state=gold")
    editor.page.locator("article").get_by_role("link", name="Label").click()
    editor.word("zib").click()
    editor.press("d")
    editor.finish()
    assert editor.gold() == {"headache zib": [[4, 8, "SD"], [9, 12, "D"]]}


def test_a_curator_settles_the_differences_one_key_each(editor, check_accessible):
    text, agreed = "zib zab zub zeb zob", [0, 3, "D"]
    versions = {"a": [agreed, [4, 11, "SD"], [12, 15, "SD"]], "b": [agreed, [8, 11, "SYM"], [16, 19, "SD"]]}
    rows = [
        {"id": end, "text": text + end, "annotator": name, "label": spans}
        for end in ".!"
        for name, spans in versions.items()
    ]
    editor = editor(*rows, path="disputes/")
    first = editor.text.text_content()
    expect(editor.page.locator(".differences tbody strong")).to_have_text(["zab zub", "zeb", "zob"])
    expect(editor.page.locator(".editor-status")).to_contain_text("press the number")
    check_accessible(editor.page)
    editor.decide("Enter")
    expect(editor.page.locator(".editor-status")).to_contain_text("Settle the 3 differences")
    editor.press("2", "0", "z")
    expect(editor.page.locator(".differences caption")).to_contain_text("2 of 3")
    editor.press("Escape", "1", "0")
    editor.finish()
    second = editor.text.text_content()
    editor.press("Shift+Digit2")
    editor.finish()
    assert editor.gold() == {first: [agreed, [8, 11, "SYM"], [12, 15, "SD"]], second: versions["b"]}


def test_the_benchmarks_gestures_turn_suggestions_into_gold(editor):
    chance = random.Random(1)
    text = " ".join(chance.choices(["nausea", "Zoloft", "dry mouth", "tremor", "zib", "two", "I"], k=60))
    editor = editor(text)
    shown = editor.page.request.get(f"/api/projects/{editor.slug}/posts/").json()["results"][0]
    shown = editor.page.request.get(f"/api/projects/{editor.slug}/posts/{shown['id']}/annotation/").json()
    tokens, gold, at = [tuple(token) for token in shown["tokens"]], [], 0
    while (last := at + chance.choice([0, 0, 0, 1, 2])) < len(tokens):
        gold.append(Span(tokens[at][0], tokens[last][1], chance.choice(["SD", "SYM", "D"])))
        at = last + chance.choice([1, 2])
    gestures = Annotator().gestures(tokens, [Span(**span) for span in shown["spans"]], gold)
    assert {gesture.kind for gesture in gestures} == {"take", "click", "drag", "flip", "delete", "finish"}

    def word(edge, offset):
        return editor.text.locator("[data-token]").nth([token[edge] for token in tokens].index(offset))

    play = {
        "take": lambda span: editor.press({"SD": "e", "SYM": "s", "D": "d"}[span.label]),
        "click": lambda span: word(0, span.start).click(),
        "drag": lambda span: editor.drag(word(0, span.start), word(1, span.end)),
        "flip": lambda span: word(0, span.start).locator(".code").click(),
        "delete": lambda span: word(0, span.start).click(button="right"),
        "finish": lambda _: editor.finish(),
    }
    for kind, span in gestures:
        play[kind](span)
    assert editor.gold() == {text: [list(span.mark) for span in gold]}
