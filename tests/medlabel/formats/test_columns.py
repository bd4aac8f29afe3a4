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


def test_a_title_alone_is_a_post_among_replies_that_have_no_title_of_their_own(load):
    replies = "".join(f"r{n},{'Comment' if n % 2 else 'Re: Rytary works'},Same for me on day {n}\n" for n in range(30))
    texts = load({"a.csv": f"id,thread_title,body\ns1,Rytary works,\ns2,Cramps,nan\n{replies}"}).texts
    assert texts[:4] == ["Rytary works", "Cramps", "Same for me on day 0", "Same for me on day 1"]


def test_a_threads_title_is_left_out_with_a_notice(load):
    loaded = load({"a.csv": "title,body\n" + "".join(f"Rash,It cleared on day {n}\n" for n in range(9))})
    assert loaded.texts[0] == "It cleared on day 0"
    assert loaded.noticed("“title” holds text that was left out") == 1


@pytest.mark.parametrize(
    "body",
    ["[removed]\n", "[deleted]\n\n[View Poll](https://example.org/p)", "[ Removed by Reddit under its [rules](/x). ]"],
)
def test_what_a_site_leaves_of_a_removed_post_is_not_text(load, body):
    assert load({"a.jsonl": [{"title": "Gout again", "selftext": body}]}).texts == ["Gout again"]
    assert load({"a.jsonl": [{"body": body}, {"body": "Rash"}]}).texts == ["Rash"]


def test_an_answer_whose_column_names_the_drug_is_joined(load):
    table = "RATING,SIDE EFFECTS FOR LIPITOR,COMMENTS\n1,Cramps,I stopped it after a month\n2,Weak arms,\n"
    assert load({"a.csv": table}).texts == ["Cramps\nI stopped it after a month", "Weak arms"]


def test_a_comment_has_its_own_id_and_not_that_of_its_thread(load):
    table = "post_id,comment_id,author,body\np1,c1,a,Same here\np1,c2,b,Same here\np1,c3,c,It made me sick\n"
    assert [post.id for post in load({"a.csv": table}).posts] == ["c1", "c2", "c3"]


def test_a_list_is_not_kept_for_its_harmless_name(load):
    rows = [{"text": "Rash", "likes": []}, {"text": "Cough", "likes": [{"by": "jo"}], "age": 40}]
    loaded = load({"a.jsonl": rows})
    assert [post.extra for post in loaded.posts] == [{}, {"age": 40}]
    assert loaded.uses["likes"] == "left out"
    assert load({"a.jsonl": rows}, keep=["likes"]).posts[1].extra["likes"] == [{"by": "jo"}]


@pytest.mark.parametrize(
    "link", ["example.org/user/jo", "https://jo@Example.org/u/jo", '<a href="http://example.org/a">']
)
def test_a_link_as_the_source_is_cut_to_its_site(load, link):
    assert load({"a.jsonl": [{"text": "Rash", "source": link}]}).posts[0].source == "example.org"


@pytest.mark.parametrize("last", ["never again", 'never again"'])
def test_a_stray_quotation_mark_in_a_tsv_does_not_swallow_rows(load, last):
    assert load({"a.tsv": f'id\ttweet\n1\t"so far so good\n2\t{last}\n'}).texts == ['"so far so good', last]


def test_a_table_with_no_header_says_that_its_labels_were_not_read(load):
    loaded = load(
        {"a.tsv": "34200\tADE\t0\t4\tsick on cipro all the week\n34300\tADE\t0\t5\tdizzy on it again and again\n"}
    )
    assert len(loaded.posts) == 2
    assert loaded.noticed("no ids or labels can be found") == 1


def test_json_that_pandas_wrote_column_by_column(load):
    loaded = load({"a.json": '{"text": {"0": "Rash", "1": "Cough"}, "drug": {"0": "cipro", "1": null}}'})
    assert [(post.text, post.drug) for post in loaded.posts] == [("Rash", "cipro"), ("Cough", "")]


def test_rows_that_share_an_id_and_a_text_but_not_a_drug_get_a_notice(load):
    files = {"a.csv": "id,drug,text\n1,zoloft,Nausea.\n1,prozac,Nausea.\n2,paxil,Rash.\n2,Paxil,Rash.\n2,,Rash.\n"}
    assert load(files).noticed("only their first drug") == 1
    assert {"zoloft", "prozac"} < {post.drug for post in load(files, columns={"id": ""}).posts}


def test_a_line_of_a_removed_post_is_skipped(load):
    assert load({"a.txt": "[removed]\nIt gave me a rash\n"}).texts == ["It gave me a rash"]
