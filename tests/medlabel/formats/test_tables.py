import datetime
import io

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.errors import UserError
from medlabel.formats.tables import csv_chunks, read_rows

CLEAN = 'id,text\n007,"tired, didn’t sleep"\n2,NA\n'
POSTS = [{"id": "007", "text": "tired, didn’t sleep"}, {"id": "2", "text": "NA"}]


def cells(data, name="posts.csv", **options):
    data = data.encode() if isinstance(data, str) else data
    return [row.cells for row in read_rows(io.BytesIO(data), name, {"id", "text", "term"}, **options)]


def workbook(*rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Forum posts, spring\n\n" + CLEAN + ",\n \n",
        "sep=;\nID ;Text\n007;tired, didn’t sleep\n;\n2;NA",
        "id\ttext\n007\ttired, didn’t sleep\n2\tNA\n",
        'id, text\n007, "tired, didn’t sleep"\n2, NA\n',
        '{"ID": "007", "text": "tired, didn’t sleep"}\n\n{"id": "2", "text": "NA"}',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(data):
    assert cells(data) == POSTS


def test_windows_text_is_recognised_far_into_a_file():
    assert cells(("text\n" + "fine\n" * 50_000 + "café\n").encode("cp1252"))[-1] == {"text": "café"}


def test_a_charset_named_in_a_post_is_only_text():
    post = "<meta charset=windows-1252> café"
    assert cells(f"text\n{post}\n") == [{"text": post}]


def test_a_workbook_gives_numbers_and_dates_as_typed():
    data = workbook([], ["Posts"], ["ID", "Text", "Date"], [12, "rash", datetime.date(2024, 3, 1)])
    (row,) = read_rows(io.BytesIO(data), "posts.XLSX", {"text"})
    assert (row.number, row.cells) == (4, {"id": "12", "text": "rash", "date": "2024-03-01"})


def test_one_column_needs_no_quotation_marks():
    assert cells("text\ntired, sick\nfine, thanks\n") == [{"text": "tired, sick"}, {"text": "fine, thanks"}]


def test_tabs_need_no_quotation_marks():
    assert cells('id\ttext\n1\t"great" drug\n') == [{"id": "1", "text": '"great" drug'}]


@pytest.mark.parametrize(
    ("data", "second"),
    [("rash\npain, chest\n", ["pain, chest", ""]), ("rash,SD\nitch,SYM\n", ["itch", "SYM"])],
)
def test_a_list_needs_no_header(data, second):
    assert list(cells(data, headerless=("term", "label"))[1].values()) == second


@pytest.mark.parametrize(
    ("data", "name", "message"),
    [
        (b"", "a.csv", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0", "a.csv", "not a text file"),
        (b"text\nrash\n", "a.xlsx", "is damaged"),
        (b"id,text\n1,tired, sick\n", "a.csv", "row 2: It has 3 cells"),
        (b'id,text\n1,"tired\n2,sick\n', "a.csv", "row 2: A quotation mark"),
        (b'{"text": "a"}\n{"text":\n', "a.jsonl", "row 2: This is not valid JSON"),
        (b"[" * 100_000, "a.jsonl", "too deep"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(data, name, message):
    with pytest.raises(UserError, match=message):
        cells(data, name)


def test_formulas_are_written_as_text_and_numbers_as_numbers():
    written = b"".join(csv_chunks(["text"], [["=1+1"], ["-5 lbs"], ["+ve"], [-5]]))
    assert written.decode("utf-8-sig").split("\r\n") == ["text", "'=1+1", "'-5 lbs", "'+ve", "-5", ""]


@given(st.lists(st.text("a'=-@ \t\r\n\",;😩"), min_size=1))
def test_written_cells_read_back_unchanged(texts):
    rows = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    assert cells(b"".join(csv_chunks(["id", "text"], (row.values() for row in rows)))) == rows
