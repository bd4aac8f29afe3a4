"""Which sheet, row and columns are read, and the account of the rest."""

import io

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from medlabel.errors import UserError


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return {"a.xlsx": file.getvalue()}


STUDY = {
    "Sheet1": [["Name", "Meaning"], ["comment", "What the patient wrote in her own words"], ["drug", "Its name"]],
    "Sample": [
        ["index", "drug_id", "rating", "side-effect", "comment", "gender", "date"],
        [1, "lexapro.1", 2, "Weight gain", "I would not take it again.", "F", "2/21/2011"],
        [2, "zoloft.7", 5, None, "It gave me my life back.", "M", "3/1/2011"],
    ],
    "Sentences": [["id", "sentences", "ADR"], [1, "Weight gain", 1]],
}


def test_the_sheet_of_posts_is_found_and_the_others_are_named(load):
    loaded = load(workbook(**STUDY))
    assert [(post.id, post.drug, post.text, post.extra["gender"]) for post in loaded.posts] == [
        ("lexapro.1", "lexapro", "Weight gain\nI would not take it again.", "F"),
        ("zoloft.7", "zoloft", "It gave me my life back.", "M"),
    ]
    assert loaded.account["files"][0]["sheets"] == list(STUDY)
    assert loaded.noticed("only “Sample” was read, and not Sheet1, Sentences")


@pytest.mark.parametrize("sheet", ["sentences", "3"])
def test_a_sheet_can_be_chosen(load, sheet):
    loaded = load(workbook(**STUDY), sheet=sheet)
    assert (loaded.texts, loaded.noticed("“adr” was not read as labels")) == (["Weight gain"], 1)
    with pytest.raises(UserError, match="Its sheets are: Sheet1, Sample, Sentences"):
        load(workbook(**STUDY), sheet="4")


@pytest.mark.parametrize("title", ["Reviews;;;", "Reviews", "Source;WebMD", "Date;2024", "Posts;\nSource;WebMD;\n;"])
@pytest.mark.parametrize("header", ["Nr;Text", "Nr;Story", "id;review"])
@pytest.mark.parametrize("separator", ";,")
def test_a_title_is_not_the_header(load, title, header, separator):
    table = f"{header}\n1;It made me sick all day.\n2;No trouble with it at all.\n".replace(";", separator)
    loaded = load({"a.csv": f"{title}\n{table}"})
    assert loaded.texts == ["It made me sick all day.", "No trouble with it at all."]
    assert loaded.account["files"][0]["header_row"] == title.count("\n") + 2
    assert loaded.noticed("above the header")


def test_the_header_row_can_be_chosen(load):
    files = {"a.csv": "id,text\nkey,story\n1,It made me sick all day.\n"}
    assert load(files, header_row=2).texts == ["It made me sick all day."]
    with pytest.raises(UserError, match=r"Row 9 of a.csv is empty"):
        load(files, header_row=9)


def test_a_title_and_a_body_make_one_post(load):
    loaded = load(
        {"a.csv": "Title,Body\nWeek two,Headaches.\nDizzy on it,\nHair loss,[removed]\n[deleted by user],[deleted]"}
    )
    assert loaded.texts == ["Week two\nHeadaches.", "Dizzy on it", "Hair loss"]
    assert loaded.noticed("Removed or deleted") == 1


def test_the_title_of_a_thread_is_not_part_of_each_reply(load):
    loaded = load({"a.csv": "title,text\n" + "".join(f"Rash on Lamictal,Reply {n}\n" for n in range(5))})
    assert (loaded.texts[0], loaded.uses["title"]) == ("Reply 0", "left out")


def test_offsets_keep_a_title_out_of_the_text(load):
    assert load({"a.jsonl": [{"title": "Help", "text": "rash", "label": [[0, 4, "SD"]]}]}).marks == [[("rash", "SD")]]


def test_a_review_sites_answers_make_one_post(load):
    header = "urlDrugName,sideEffects,benefitsReview,sideEffectsReview,commentsReview"
    (post,) = load({"a.csv": f"{header}\nlyrica,Mild Side Effects,Less pain.,Swollen feet.,Twice a day.\n"}).posts
    assert (post.drug, post.text) == ("lyrica", "Less pain.\nSwollen feet.\nTwice a day.")
    assert post.extra == {"sideeffects": "Mild Side Effects"}


def test_the_user_can_choose_several_texts_and_is_told_of_one_left_out(load):
    files = {"a.csv": "Why,Story\nFor the pain in my knees,It made me sick all day and all night\n"}
    assert load(files).noticed("“why” holds text that was left out")
    assert load(files, columns={"text": "Story+Why"}).texts[0].endswith("night\nFor the pain in my knees")


def test_equal_texts_are_one_post_only_for_one_drug_and_author(load):
    loaded = load({"a.csv": "drug,user,text\nA,x,Nausea.\nB,x,Nausea.\nB,y,Nausea.\nb,y,Nausea.\n"})
    assert len({post.id for post in loaded.posts}) == 3
    assert loaded.account["rows"] == {"read": 4, "posts": 3, "merged": 1, "skipped": 0, "bad": 0}


ROW = {"text": "rash", "Rating": 3, "Patient Age": 40, "dob": "1980-01-31", "MRN": "7", "ward": "B"}
ROW |= {"meta": {"sex": "F", "postcode": "X1"}, "user": {"id": 5, "name": "Jo", "age": 40, "stats": {"posts": 9}}}


def test_only_harmless_columns_are_kept(load):
    loaded = load({"a.jsonl": [ROW]})
    assert loaded.posts[0].extra == {"rating": 3, "patient_age": 40, "meta.sex": "F"}
    why = {column["name"]: column["why"] for column in loaded.account["files"][0]["columns"]}
    assert (why["dob"], why["ward"]) == ("it may identify a person", "it is not known to be harmless")
    assert len(why) == 12


def test_the_user_can_keep_others(load):
    loaded = load({"a.jsonl": [ROW]}, keep=["Ward", "user.stats", "wrad"])
    assert loaded.posts[0].extra.items() >= {"ward": "B", "user.stats.posts": 9}.items()
    assert loaded.noticed("No file has the column “wrad”")


def test_a_column_that_only_late_rows_have_is_accounted_for(load):
    loaded = load({"a.jsonl": [*({"text": f"a {n}"} for n in range(300)), {"text": "b", "email": "x", "sex": "F"}]})
    assert (loaded.uses, loaded.posts[-1].extra) == ({"text": "text", "email": "left out", "sex": "kept"}, {"sex": "F"})


def test_tagging_keeps_every_line_and_its_other_columns(load):
    rows = [{"text": "a", "post": "p1", "email": "x", "label": [[0, 1, "ADR"]]}, {"text": "a"}, {"text": ""}]
    posts = load({"a.jsonl": rows}, text_only=True).posts
    assert [(post.text, post.spans, post.extra) for post in posts] == [
        ("a", None, {"post": "p1"}),
        ("a", None, {}),
        ("", None, {}),
    ]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(["1,rash,", "2,itch,2024", ",rash,", ",,", "3,[removed],", "4,a,b,c", "5,x,never", "6,,"]))
)
def test_every_row_is_accounted_for(load, lines):
    rows = load({"a.csv": "\n".join(["Posts", "id,text,date", "0,fine,", *lines])}, skip_bad_rows=True).account["rows"]
    assert rows["read"] == len(lines) + 2 == sum(rows.values()) - rows["read"]


def test_a_problem_does_not_quote_an_identifier(load):
    with pytest.raises(UserError, match=r"“X+” is not a date"):
        load({"a.csv": "text,date\nrash,jo@example.org\n"})
