import io
import json
import zipfile

import pytest

from medlabel.formats import limits
from medlabel.formats.account import FileAccount, Problem
from medlabel.formats.records import Record

EMOJI = "😩😩 bad nausea"


def marks(record):
    return None if record.spans is None else [(record.text[s.start : s.end], s.label) for s in record.spans]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def task(start, end, words, **annotation):
    result = {"type": "labels", "value": {"start": start, "end": end, "text": words, "labels": ["SD"]}}
    return {"id": 4, "data": {"text": EMOJI}, "annotations": [{"completed_by": 2, "result": [result], **annotation}]}


def test_ids_and_texts_stay_as_typed(read):
    records = read({"a.csv": "id,text\n1294030472427835393,NA\n007,null\n,12\n"}, Record)
    assert [(r.id, r.text) for r in records] == [("1294030472427835393", "NA"), ("007", "null"), ("", "12")]


@pytest.mark.parametrize("number", [0, 1294030472427835393, 129403047242783539312345])
def test_an_id_that_is_a_json_number_keeps_every_digit(read, number):
    assert read({"a.jsonl": lines({"id": number, "text": "rash"})}, Record)[0].id == str(number)


def test_no_label_is_unlabelled_and_an_empty_one_is_done(read):
    records = read({"a.jsonl": lines({"text": "a"}, {"text": "b", "label": []}, {"text": "c", "label": None})}, Record)
    assert [record.spans for record in records] == [None, [], None]


def test_labels_and_details_may_first_appear_far_into_a_file(read):
    last = {"text": "rash", "drug": "zoloft", "label": [[0, 4, "SD"]]}
    record = read({"a.jsonl": lines(*[{"text": "a"}] * 300, last)}, Record)[-1]
    assert (record.drug, marks(record)) == ("zoloft", [("rash", "SD")])


def test_half_an_emoji_and_a_nul_keep_their_places(read):
    (record,) = read({"a.jsonl": r'{"text": "\ud83d\u0000 \\u0000 rash", "label": [[10, 14, "SD"]]}'}, Record)
    assert (record.text, marks(record)) == ("\ufffd\ufffd \\u0000 rash", [("rash", "SD")])


def test_columns_are_guessed_and_can_be_corrected(read):
    files = {"a.csv": "Post,Medication,User Name,Story,Posted\n7,Zoloft,ann,it made me sick all day,2024-01-31\n"}
    assert read(files, FileAccount)[0].chosen == {
        "text": "story", "drug": "medication", "author": "user_name", "date": "posted",
    }  # fmt: skip
    (record,) = read(files, Record, columns={"id": "Post", "drug": ""})
    assert (record.id, record.drug, record.extra) == ("7", "", {})


def test_a_second_column_that_names_the_writer_is_not_kept(read):
    (record,) = read({"a.csv": "text,author,user_id,Full Name,rating\nrash,ann,77,Ann Lee,3\n"}, Record)
    assert record.extra == {"rating": "3"}


def test_a_table_without_a_header_keeps_its_first_post(read):
    records = read({"a.csv": "1,it made me sick all day\n2,no trouble with it at all\n"}, Record)
    assert [record.text for record in records] == ["it made me sick all day", "no trouble with it at all"]


def test_plain_text_has_a_post_on_each_line_and_a_zip_one_in_each_file(read):
    assert [r.text for r in read({"a.txt": '"Good", I said\r\nrash\r\n'}, Record)] == ['"Good", I said', "rash"]
    records = read({"a.zip": zipped({"p/1.txt": "Day 1\nDay 2", "__MACOSX/p/._1.txt": "x"})}, Record)
    assert [(record.id, record.text) for record in records] == [("1", "Day 1\nDay 2")]


@pytest.mark.parametrize("cell", ['"[[0, 4, ""SD""]]"', "\"[(0, 4, 'SD')]\""])
def test_a_cell_can_hold_a_list_of_spans(read, cell):
    assert marks(read({"a.csv": f"text,label\nrash,{cell}\n"}, Record)[0]) == [("rash", "SD")]


@pytest.mark.parametrize(
    "row",
    [
        {"label": [[9, 15, "SD"]], "Comments": []},
        {"label": [[7, 13, "SD"]], "Comments": []},
        {"entities": [{"start_offset": 9, "end_offset": 15, "label": "SD"}], "relations": []},
    ],
    ids=["drawn there", "imported there in code points", "with relations"],
)
def test_doccano_offsets_after_emoji(read, row):
    assert read({"a.jsonl": lines({"text": EMOJI, **row})}, Record)[0].spans[0].edges == (7, 13)


def test_doccano_names_annotators_by_file_and_does_not_say_what_is_done(read):
    rows = lines(*({"id": 1, "text": "rash", "label": label, "Comments": []} for label in ([[0, 4, "SD"]], [])))
    records = read({"all.zip": zipped({"ann.jsonl": rows})}, Record)
    assert [(r.annotator, marks(r)) for r in records] == [("ann", [("rash", "SD")]), ("ann", None)]


@pytest.mark.parametrize("edges", [(7, 13), (9, 15)], ids=["code points", "UTF-16"])
def test_label_studio_offsets_after_emoji(read, edges):
    (record,) = read({"a.json": json.dumps([task(*edges, "nausea")], indent=2)}, Record)
    assert (record.id, record.annotator, record.spans[0].edges) == ("4", "label-studio-2", (7, 13))


def test_label_studio_skips_are_unlabelled_and_predictions_a_models(read):
    skipped = task(7, 13, "nausea", was_cancelled=True)
    predicted = {"data": {"text": EMOJI}, "predictions": skipped["annotations"]}
    first, second = read({"a.json": json.dumps([skipped, predicted])}, Record)
    assert (first.spans, second.by_model, second.spans[0].origin) == (None, True, "model")


def test_a_json_list_larger_than_the_buffer_is_read_whole(read):
    assert len(read({"a.json": json.dumps([{"text": "rash " * 200}] * 2500)}, Record)) == 2500


@pytest.mark.parametrize(
    "tags",
    ["I-SD I-SD B-SD O", "B-SD I-SD B-SD O", "B-SD E-SD S-SD O", "B-SD L-SD U-SD O"],
    ids=["IOB1", "IOB2", "BIOES", "BILOU"],
)
@pytest.mark.parametrize("name", ["a.conll", "train.txt"])
def test_conll_schemes_agree(read, tags, name):
    rows = "".join(f"{word} NN {tag}\n" for word, tag in zip(["dry", "mouth", "rash", "#"], tags.split(), strict=True))
    (record,) = read({name: f"-DOCSTART- -X- O\n\n{rows}"}, Record)
    assert (record.text, marks(record)) == ("dry mouth rash #", [("dry mouth", "SD"), ("rash", "SD")])


def test_conll_documents_are_posts(read):
    records = read({"a.conll": "-DOCSTART- O\n\nrash I-SD\n\nitch I-SD\n\n-DOCSTART- O\n\nfine O\n"}, Record)
    assert [marks(record) for record in records] == [[("rash", "SD"), ("itch", "SD")], []]


def test_a_discontinuous_brat_span_becomes_its_pieces(read):
    files = {"p.txt": "pain in my left knees", "p.ann": "T1\tSD 0 4;16 21\tpain knees\n"}
    assert marks(read(files, Record)[0]) == [("pain", "SD"), ("knees", "SD")]
    assert read(files, Record)[0].notes == ["Discontinuous spans split into their pieces"]


def test_brat_survives_line_ends_that_windows_rewrote(read):
    (record,) = read({"p.txt": "Day 1\r\nrash", "p.ann": "T1\tSD 6 10\trash\r\n"}, Record)
    assert marks(record) == [("rash", "SD")]


def test_an_empty_ann_file_is_not_a_finished_post(read):
    assert read({"p.txt": "rash", "p.ann": ""}, Record)[0].spans is None


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.jsonl": lines({"text": "a"}, {"label": []})}, "a.jsonl, row 2: It has no “text”"),
        ({"a.jsonl": lines({"text": "a", "label": [[0, "x", "SD"]]})}, "row 1: “x” is not an offset"),
        ({"a.jsonl": lines({"text": "a", "label": [0, 1, "SD"]})}, "row 1: Write labels as a list"),
        ({"a.jsonl": lines({"text": "a", "side_effect": 3})}, "row 1: side_effect is “3”"),
        ({"a.json": json.dumps([task(0, 2, "rash")])}, "does not hold the words quoted"),
        ({"a.json": '[{"data": {"image": "a.png"}}]'}, "Choose the text among: image"),
        ({"a.json": '[{"data": {"text": "a"}, "annotations": [3]}]'}, "not laid out as Label Studio"),
        ({"a.json": '[{"text": "a"}, {"text": '}, "item 2 is not valid JSON"),
        ({"a.json": '[{"text": "a"}'}, "cut short"),
        ({"a.conll": "rash B-SD\nitch\n"}, "row 2: A CoNLL line needs"),
        ({"a.ann": "T1\tSD 0 4\trash"}, "Its .txt file is missing"),
        ({"a.txt": "itch", "a.ann": "T1\tSD 0 4\trash"}, "a.ann: The span on line 1 does not hold"),
        ({"a.csv": "dose,count\n1,2\n"}, "Choose the text among: dose, count"),
        ({"a.py": "print(1)"}, "The format of a.py is not known"),
        ({"a.zip": zipped({"a.csv": "text\nrash\n" * 9}).replace(b"a.csv", b"b.csv", 1)}, "a.csv is damaged"),
        ({"a.zip": "text"}, "a.zip is damaged"),
    ],
)
def test_bad_input_is_refused_with_its_cause(read, files, message):
    (problem,) = read(files, Problem)
    assert message in str(problem)


def test_a_zip_that_unpacks_past_the_limit_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    (problem,) = read({"a.zip": zipped({"a.txt": "a" * 1001})}, Problem | Record)
    assert "unpacks to more than the limit" in problem.message


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_one_indented_object_is_read_with_any_line_ends(read, end):
    assert read({"a.json": json.dumps({"text": "rash"}, indent=1).replace("\n", end)}, Record)[0].text == "rash"
