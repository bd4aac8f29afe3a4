"""Other tools' and corpora's labels."""

import json

import pytest

from medlabel.errors import UserError

TEXT = "Zoloft gave me a dry mouth"
BOTH = [[("Zoloft", "D"), ("dry mouth", "SD")]]
ANN = "T1\tDrug 0 6\tZoloft\nT2\tADR 17 26\tdry mouth\n"
MAP = {"Drug": "D", "ADR": "SD"}


def claims(post):
    return post.statements and [(s.drug, s.kind, post.text[s.start : s.end]) for s in post.statements]


def test_sibling_folders_give_spans_and_one_folders_codes(load):
    files = {
        "c/README.txt": "About this corpus",
        "c/text/A.1.txt": TEXT,
        "c/original/A.1.ann": ANN + "#1\tAnnotatorNotes T2\tdry\n",
        "c/meddra/A.1.ann": "TT2\t10013781 + 10000001 17 26\tdry mouth\nTT1\tCONCEPT_LESS 0 6\tZoloft\n",
        "c/sct/A.1.ann": "TT2\t87715008 | Xerostomia | 17 26\tdry mouth\n",
        "c/notes/A.1.ann": "looked at by two people\n",
    }
    loaded = load(files, classes=MAP)
    assert (loaded.marks, [span.code for span in loaded.posts[0].spans]) == (BOTH, ["", "10013781"])
    assert (loaded.noticed("Folders of concepts left out"), loaded.noticed("not in brat's format")) == (1, 1)
    del files["c/meddra/A.1.ann"]
    assert load(files, classes=MAP).posts[0].names == {"87715008": "Xerostomia"}


@pytest.mark.parametrize("texts", [["c/text/1.txt"], ["c/ann/1.txt", "c/bo/1.txt"]])
def test_a_folder_for_each_annotator_keeps_them_apart(load, texts):
    files = {**dict.fromkeys(texts, TEXT), "c/ann/1.ann": ANN, "c/bo/1.ann": "T1\tDrug 0 6\tZoloft\n"}
    loaded = load(files, classes=MAP)
    assert ([(each.annotator, len(each.spans)) for each in loaded.annotations], loaded.marks) == (
        [("ann", 2), ("bo", 1)],
        [None],
    )


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("knees and hips ache", "15 19;0 5\tache knees"),
        ("knees and hips ache", "15 19;0 5\tknees ache"),
        ("\ufeffknees and hips ache", "1 6;16 20\tknees ache"),
        ("\ufeffknees and hips ache", "0 5;15 19\tknees ache"),
        ("knees\r\nand hips ache", "0 5;15 19\tknees ache"),
        ("😩 knees and hips ache", "3 8;18 22\tknees ache"),
    ],
)
def test_brats_pieces_in_any_order_and_however_they_were_counted(load, text, line):
    loaded = load({"p.txt": text, "p.ann": f"\ufeffT1\tSD {line}\r\n"})
    assert (loaded.texts, loaded.marks) == ([text.lstrip("\ufeff")], [[("knees", "SD"), ("ache", "SD")]])


def test_mapped_relations_become_statements_throughout_the_corpus(load):
    files = {"c/1.txt": TEXT, "c/1.ann": ANN + "R1\tCauses Arg1:T2 Arg2:T1\t\n", "c/2.txt": TEXT, "c/2.ann": ANN}
    loaded = load(files, classes=MAP | {"causes": "side effect"})
    assert [claims(post) for post in loaded.posts] == [[("sertraline", "side_effect", "dry mouth")], []]
    unmapped = load(files, classes=MAP)
    assert [post.statements for post in unmapped.posts] == [None, None]
    assert (unmapped.account["foreign_kinds"], unmapped.noticed("Relations left out")) == ({"Causes": 1}, 1)


@pytest.mark.parametrize("attribute", ["Negated T2", "Negation T2", "Assertion T2 absent"])
def test_a_negated_span_is_no_side_effect(load, attribute):
    files = {"p.txt": TEXT, "p.ann": f"{ANN}A1\t{attribute}\nR1\tCauses Arg1:T1 Arg2:T2\n"}
    loaded = load(files, classes=MAP | {"Causes": "side_effect"})
    assert (loaded.marks, loaded.posts[0].statements or None) == ([[("Zoloft", "D")]], None)
    assert loaded.noticed("negated") == 2


ENDS = [{"start": 0, "end": 6, "label": "D"}, {"start": 17, "end": 26, "label": "SD"}]


@pytest.mark.parametrize(
    "row",
    [
        {
            "text": TEXT,
            "entities": [
                {"id": n, "start_offset": e["start"], "end_offset": e["end"], "label": e["label"]}
                for n, e in enumerate(ENDS)
            ],
            "relations": [{"from_id": 0, "to_id": 1, "type": "Causes"}],
        },
        {
            "text": TEXT,
            "spans": ENDS,
            "answer": "accept",
            "relations": [{"head_span": ENDS[1], "child_span": ENDS[0], "label": "Causes"}],
        },
        {
            "data": {"text": TEXT},
            "annotations": [
                {
                    "result": [
                        *({"id": e["label"], "type": "labels", "value": e} for e in ENDS),
                        {"type": "relation", "from_id": "D", "to_id": "SD", "labels": ["Causes"]},
                    ]
                }
            ],
        },
    ],
    ids=["doccano", "Prodigy", "Label Studio"],
)
def test_other_tools_relations_become_statements(load, row):
    (post,) = load({"a.jsonl": [row]}, classes={"Causes": "side_effect"}).posts
    assert claims(post) == [("sertraline", "side_effect", "dry mouth")]


def test_a_kind_that_is_not_ours_is_refused_until_it_is_mapped(load):
    files = {"a.jsonl": [{"text": TEXT, "statements": [{"start": 17, "end": 26, "drug": "x", "kind": "ADE"}]}]}
    with pytest.raises(UserError, match="such as ADE=side_effect"):
        load(files)
    assert claims(load(files, classes={"ADE": "worsened"}).posts[0]) == [("x", "worsened", "dry mouth")]


def test_only_prodigys_accepted_answers_are_labels(load):
    rows = [
        {"text": TEXT, "spans": ENDS, "answer": "accept", "_annotator_id": "ann"},
        {"text": TEXT, "spans": ENDS[:1], "answer": "accept", "_session_id": "bo"},
        {"text": f"{TEXT}!", "spans": ENDS, "answer": "reject"},
        {"text": f"{TEXT}?", "spans": ENDS, "answer": "accept", "_view_id": "ner"},
        {"text": "Fine.", "answer": "accept"},
    ]
    loaded = load({"a.jsonl": rows})
    assert [each.annotator for each in loaded.annotations] == ["ann", "bo", "imported"]
    assert loaded.marks == [None, None, None, []]


TOKENS, TAGS = TEXT.split(), ["B-D", "O", "O", "O", "B-SD", "I-SD"]
BIOC = {"id": "1", "passages": [{"offset": 0, "text": "Zoloft"}, {"offset": 9, "text": TEXT[7:], "annotations": [
    {"infons": {"type": kind}, "text": words, "locations": [{"offset": at, "length": len(words)}]}
    for kind, words, at in (("D", "Zoloft", 0), ("SD", "dry mouth", 19))
]}]}  # fmt: skip
SHAPES = {
    "tokens.jsonl": [{"tokens": TOKENS, "ner_tags": TAGS}],
    "tokens and text.jsonl": [{"text": TEXT.replace(" a ", "  a "), "tokens": TOKENS, "tags": TAGS}],
    "tokens.csv": f'tokens,labels\n"{TOKENS}","{TAGS}"\n',
    "numbered.jsonl": [{"tokens": TOKENS, "ner_tags": [3, 0, 0, 0, 1, 2]}],
    "doccano 1.0.jsonl": [{"text": TEXT, "annotation_approver": None, "annotations": [
        {"label": n, "start_offset": e["start"], "end_offset": e["end"], "user": 1} for n, e in enumerate(ENDS, 8)
    ]}],
    "doccano 1.4.jsonl": [{"id": 1, "data": TEXT, "label": [list(e.values()) for e in ENDS]}],
    "label studio min.json": json.dumps([{"text": TEXT, "annotation_id": 2, "mentions": ENDS}]),
    "spacy 2.json": json.dumps([[TEXT, {"entities": [list(e.values()) for e in ENDS]}]]),
    "with a header.tsv": "token\ttag\n" + "".join(f"{a}\t{b}\n" for a, b in zip(TOKENS, TAGS, strict=True)),
    "tag in the middle.txt": "".join(f"{a} {b} _\n" for a, b in zip(TOKENS, TAGS, strict=True)),
    "bare classes.txt": "".join(f"{a} {b.split('-')[-1]}\n" for a, b in zip(TOKENS, TAGS, strict=True)),
    "pubtator.txt": f"7|t|Zoloft\n7|a|{TEXT[7:]}\n7\t0\t6\tZoloft\tD\t-1\n"
    "7\t17\t26\tdry mouth\tSD\tD01\n7\tCID\tD02\tD01\n",
    "bioc.json": json.dumps({"source": "x", "documents": [BIOC]}),
    "bioc.xml": '<?xml version="1.0"?><collection><document><id>1</id><passage><offset>0</offset>'
    f"<text>{TEXT}</text>" + "".join(
        f'<annotation><infon key="type">{kind}</infon><location offset="{at}" length="{len(words)}"/>'
        f"<text>{words}</text></annotation>" for kind, words, at in (("D", "Zoloft", 0), ("SD", "dry mouth", 17))
    ) + "</passage></document></collection>",
    "webanno.tsv": "#FORMAT=WebAnno TSV 3.3\n#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue\n"
    "#T_SP=webanno.custom.Mention|label\n\n#Text=😩 Zoloft\n1-1\t0-2\t😩\t_\t_\t\n1-2\t3-9\tZoloft\tNN\tD\t\n\n"
    "#Text=dry mouth\n2-1\t11-14\tdry\tJJ\tSD[1]\t\n2-2\t15-20\tmouth\tNN\tSD[1]\t\n",
}  # fmt: skip


@pytest.mark.parametrize("name", SHAPES)
def test_each_shape_gives_the_same_spans(load, name):
    mapped = {"1": "B-SD", "2": "I-SD", "3": "B-D", "8": "D", "9": "SD"}
    assert load({name: SHAPES[name]}, classes=mapped).marks == BOTH


def test_tags_without_a_class_can_be_mapped(load):
    files = {"a.txt": "a O\ndry B\nmouth I\nrash B\n"}
    with pytest.raises(UserError, match="such as ENTITY=SD"):
        load(files)
    assert load(files, classes={"ENTITY": "SD"}).marks == [[("dry mouth", "SD"), ("rash", "SD")]]


def test_posts_that_end_on_a_capital_are_not_conll(load):
    assert len(load({"a.txt": "I take vitamin B\nI take vitamin D\n"}).posts) == 2


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", SHAPES["numbered.jsonl"], "The tag 3 is a number"),
        ("a.jsonl", [{"tokens": TOKENS, "ner_tags": TAGS[1:]}], "6 tokens but 5 tags"),
        ("a.txt", ANN, "is brat's annotations"),
        ("a.txt", "# text = Hi\n1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n", "is CoNLL-U"),
        ("a.txt", "Zoloft|B-D gave|O me|O a|O rash|B-SD\n", "is tagged text"),
        ("a.tsv", "#FORMAT=WebAnno TSV 2\n", "is an old WebAnno TSV"),
        ("a.txt", '<?xml version="1.0"?>\n<posts>\n</posts>', "is XML"),
        ("a.csv", "text,tag\ndry,B-SD\nmouth,I-SD\n", "a token and its tag in each row"),
        ("a.txt", "Batch two\nIt O\nitches B\nbadly O\n", "row 1: A CoNLL line needs"),
        ("a.txt", "It,O\nitches,B-SD\n", "row 1: A CoNLL line needs"),
        ("a.spacy", "rash", "not a spaCy DocBin"),
    ],
)
def test_an_annotation_file_is_never_a_post_on_each_line(load, name, content, message):
    with pytest.raises(UserError, match=message):
        load({name: content})


def test_a_mapping_that_was_given_is_not_asked_for_again(load):
    with pytest.raises(UserError, match=r"^Correct these rows.*\na.csv, row 2: The span 0–9 does not fit"):
        load({"a.csv": "start,end,type,text\n0,9,ADR,rash\n"}, classes=MAP)


def test_the_library_takes_an_unknown_class_for_the_users_own(load):
    assert load({"a.jsonl": [{"text": "zaps", "label": [[0, 4, "Withdrawal"]]}]}, None).marks == [
        [("zaps", "WITHDRAWAL")]
    ]


@pytest.mark.parametrize("tags", ["['B-D' 'O' 'O'\n 'B-SD']", "[1 0 0 2]"])
def test_tokens_and_tags_as_numpy_prints_them(load, tags):
    table = f"""tokens,ner_tags\n"['Cipro' ""'s"" ','\n 'rash']","{tags}"\n"""
    loaded = load({"a.csv": table}, classes={"1": "B-D", "2": "B-SD"})
    assert (loaded.texts, loaded.marks) == (["Cipro 's , rash"], [[("Cipro", "D"), ("rash", "SD")]])


@pytest.mark.parametrize(
    ("labels", "column"),
    [
        ({"label": "ADE", "answer": "accept"}, "label"),
        ({"options": [{"id": "ADE"}], "accept": ["ADE"], "answer": "accept"}, "accept"),
        ({"label": ["ADE"], "Comments": []}, "label"),
        ({"class": 1}, "class"),
        ({"indexes": {"effect": {"start_char": [0], "end_char": [4]}}}, "indexes.effect.start_char"),
    ],
)
def test_labels_that_are_not_spans_leave_the_post_unlabelled_with_a_notice(load, labels, column):
    loaded = load({"a.jsonl": [{"text": "Sick on it", **labels}]})
    assert loaded.marks == [None]
    assert loaded.noticed(f"“{column}” was not read as labels") == 1


def test_a_negated_event_in_brat_is_no_side_effect(load):
    ann = "T1\tSD 3 7\trash\nT2\tSD 14 19\tcough\nE1\tSD:T1\nE2\tSD:T2\nA1\tNegation E1\n"
    assert load({"d/a.txt": "No rash, only cough", "d/a.ann": ann}).marks == [[("cough", "SD")]]


def test_a_side_effect_column_of_words_is_not_the_filters_flag(load):
    loaded = load({"a.csv": "text,side_effect\nI stopped after a week,nausea\nIt was fine for me,\n"})
    assert [post.side_effect for post in loaded.posts] == [None, None]
    assert loaded.noticed("“side_effect” was not read as labels") == 1
