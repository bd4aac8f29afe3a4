"""Encodings, repair, and offsets that follow their words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medlabel.errors import UserError
from medlabel.formats.repair import repaired


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        *(("cp1252", text) for text in ("à", "I didn’t sleep", "déjà vu", "£5 a pill", "50µg", "Übelkeit", "naïve")),
        ("cp1251", "От этого лекарства кружится голова."),
        ("cp1253", "Είχα ναυτία και πονοκέφαλο"),
        ("cp932", "吐き気と頭痛がありました"),
        ("gb18030", "服药后出现恶心和头痛"),
        ("utf-16", "rash 😩"),
    ],
)
def test_the_encoding_is_found_and_named(load, encoding, text):
    loaded = load({"a.csv": f"id,text\n1,{text}\n".encode(encoding)})
    assert (loaded.texts, loaded.account["files"][0]["encoding"]) == ([text], encoding)


def test_the_user_can_choose_the_encoding(load):
    assert load({"a.csv": "text\nból głowy\n".encode("cp1250")}, encoding="Windows-1250").texts == ["ból głowy"]
    assert load({"a.csv": "text\nrash\n".encode("utf-8-sig")}, encoding="utf8").texts == ["rash"]
    with pytest.raises(UserError, match="“base64” is not an encoding"):
        load({}, encoding="base64")


@pytest.mark.parametrize("good", ["It wasn’t bad.", "“Mild”, she said – ‘really’…", "Café made it worse 😩"])
def test_a_row_pasted_from_windows_spoils_no_other(load, good):
    data = "".join(["id,text\n", *(f'{n},"{good}"\n' for n in range(9))]).encode() + "9,Très mal\n".encode("cp1252")
    assert load({"a.csv": data}).texts == [good] * 9 + ["Très mal"]


def test_such_a_row_far_into_a_file_is_named(load):
    data = ("text\n" + "It wasn’t bad.\n" * 9000).encode() + b"caf\xe9\n"
    with pytest.raises(UserError, match="line 9002 is not UTF-8"):
        load({"a.csv": data})


@pytest.mark.parametrize(
    ("typed", "right"),
    [
        ("didn&#039;t &amp; won&#x27;t", "didn't & won't"),
        ("&amp;gt; quoted <3", "> quoted <3"),
        ("didnâ€™t, cafÃ© ðŸ˜©", "didn’t, café 😩"),
        ("didn‚Äôt", "didn’t"),
    ],
)
def test_entities_and_garbled_letters_are_repaired(typed, right):
    assert repaired(typed) == right


def test_nothing_else_changes_in_a_text_that_is_repaired():
    kept = "“curly” ﬁ ｗide e\u0301 R&D\r\nline\x1b[0m\u2028"
    assert repaired(f"{kept} &lt;") == f"{kept} <"


PIECES = {"&quot;": '"', "&amp;": "&", "&#039;": "'", "â€™": "’", "&amp;lt;": "<", "😩": "😩"}
PIECES |= {word: word for word in ("quot", "amp", "tired", "a", " ", "\r\n")}


@settings(max_examples=150, derandomize=True, deadline=None)
@given(*(st.lists(st.sampled_from(list(PIECES)), max_size=4) for _ in range(3)))
def test_spans_and_statements_move_with_their_words(load, before, inside, after):
    head, words = "".join(before) + " ", "".join(["tired", *inside, "out"])
    edges = [len(head), len(head + words)]
    statement = {"start": edges[0], "end": edges[1], "drug_start": edges[0], "drug_end": edges[1], "kind": "benefit"}
    row = {"text": f"{head}{words} {''.join(after)}", "label": [[*edges, "SD"]], "statements": [statement]}
    (post,) = load({"a.jsonl": [row]}).posts
    (span,), (moved,) = post.spans, post.statements
    assert post.text[span.start : span.end] == "".join(["tired", *map(PIECES.get, inside), "out"])
    assert (moved.start, moved.end) == (moved.drug_start, moved.drug_end) == span.edges


def test_quotation_marks_go_only_if_every_text_has_them(load):
    wrapped = load({"a.csv": 'review,condition\n"""Fine.""",Crohn&#039;s\n"""Said &quot;no&quot;""",\n'})
    assert (wrapped.texts, wrapped.posts[0].extra) == (["Fine.", 'Said "no"'], {"condition": "Crohn's"})
    assert load({"a.csv": 'review\n"""Fine."""\nBad.\n'}).texts == ['"Fine."', "Bad."]


def quoted(load, text, start, end, words):
    return load({"a.tsv": f"start\tend\ttype\tspan\ttweet\n{start}\t{end}\tSD\t{words}\t{text}\n"})


@pytest.mark.parametrize(
    ("text", "start", "end", "words", "right"),
    [
        ("Such a Rash today", 3, 7, "rash", 7),
        ("rash then more rash", 12, 16, "rash", 15),
        ("a crash and a rash", 5, 9, "rash", 14),
        ("so tired", 40, 45, "tired", 3),
        ("I&#039;m ill &amp; tired", 4, 15, "ill & tired", 4),
        ("so tired", "", "", "tired", 3),
    ],
)
def test_the_quote_decides_the_offsets(load, text, start, end, words, right):
    loaded = quoted(load, text, start, end, words)
    assert loaded.posts[0].spans[0].edges == (right, right + len(words))
    assert loaded.noticed("moved to the words") == (start != "")


@pytest.mark.parametrize(("start", "end", "words"), [(0, 4, "itch"), (5, 9, "rash"), ("", "", "rash")])
def test_a_quote_that_is_missing_or_in_doubt_makes_the_row_bad(load, start, end, words):
    with pytest.raises(UserError, match=r"row 2: The .* quoted for a span"):
        quoted(load, "rash then rash", start, end, words)


def test_a_number_that_a_spreadsheet_rewrote_is_no_quote(load):
    assert quoted(load, "took 1/2 of it", 5, 8, "2-Jan").marks == [[("1/2", "SD")]]


def test_a_quote_in_a_column_of_any_name_is_found(load):
    rows = "start,end,label,text,sentence,cui\n0,4,SD,rash,A rash came,C0015230\n"
    (post,) = load({"a.csv": rows}).posts
    assert (post.text, post.spans[0].edges, post.spans[0].code) == ("A rash came", (2, 6), "C0015230")


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("utf-16-le", "It gave me a rash"),
        ("utf-16-be", "It gave me a rash at the café"),
        ("mac-roman", "I didn’t have any nausea and it’s “fine” now"),
        ("cp1252", "Well………… it’s bad"),
        ("cp1252", "“…”—é bad"),
    ],
)
def test_short_files_with_little_to_guess_from(load, encoding, text):
    assert load({"a.csv": f"id,text\r\n1,{text}\r\n".encode(encoding)}).texts == [text]
