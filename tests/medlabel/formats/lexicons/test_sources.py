import gzip
import io

import pytest

from medlabel.errors import UserError
from medlabel.formats.lexicons import lists, rrf, sider
from medlabel.formats.lexicons.files import Lexicon
from medlabel.formats.lexicons.sources import term_files

SIDER = (
    "CID100000001\tCID000000001\tC0000001\tLLT\tC0000001\tFeeling queasy\n"
    "CID100000001\tCID000000001\tC0000001\tPT\tC0000002\tNausea\n"
)
MPQA = (
    "type=weaksubj len=1 word1=gloomy pos1=adj stemmed1=n priorpolarity=negative\n"
    "type=weaksubj len=1 len=1 word1=sunny pos1=adj stemmed1=n priorpolarity=positive\n"
    "type=weaksubj len=1 word1=dull pos1=adj stemmed1=n polarity=positive priorpolarity=weakneg\n"
    "type=weaksubj len=1 word1=think pos1=verb stemmed1=y priorpolarity=neutral\n"
)


def conso(concept, name, term_type="PT", language="ENG", suppressed="N"):
    return f"{concept}|{language}|P|L1|PF|S1|Y|A1||||SRC|{term_type}|1|{name}|0|{suppressed}||\n"


def sty(concept, semantic_type):
    return f"{concept}|{semantic_type}|A1.2|Some type|AT1||\n"


def lexicon(content, name="terms.txt"):
    return Lexicon(io.BytesIO(content.encode() if isinstance(content, str) else content), name)


def read(*lexicons, label=""):
    return [tuple(entry) for source in term_files(lexicons, label) for entry in source.entries]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("dry mouth\nMénière's\n", "terms.txt"),
        ("dry mouth\r\n\r\nMénière's".encode("cp1252"), "terms.txt"),
        ("dry mouth\nMénière's\n".encode("utf-16"), "terms.txt"),
        ("\ufeffTerm\n dry mouth \nMénière's\n", "terms.csv"),
        ("Side effects\ndry mouth\nMénière's\n", "terms.csv"),
        ("# My list\ndry mouth\nMénière's\n", "terms.txt"),
        ("dry mouth,sd\nMénière's,Side effect\n", "terms.csv"),
        ("Our terms;\n;\nCLASS;Term\nSD;dry mouth\n;\n;Ménière's\n", "terms.csv"),
        ("Complaint,Label\ndry mouth,SD\nMénière's,SD\n", "terms.csv"),
        ('{"term": "dry mouth"}\n{"term": "Ménière\'s", "label": "SD"}\n', "terms.jsonl"),
        (gzip.compress("term\tlabel\ndry mouth\tSD\nMénière's\tSD\n".encode()), "terms.tsv.gz"),
    ],
)
def test_a_list_reads_the_same_however_it_was_saved(content, name):
    assert read(lexicon(content, name), label="SD") == [("dry mouth", "SD"), ("Ménière's", "SD")]


def test_a_rows_own_class_comes_before_the_files():
    assert read(lexicon("term,label\ntremor,SYM\nrash,\n"), label="SD") == [("tremor", "SYM"), ("rash", "SD")]


@pytest.mark.parametrize("word", ["words", "name", "class"])
def test_a_term_further_down_that_looks_like_a_header_loses_no_terms(word):
    assert [term for term, _ in read(lexicon(f"rash\nitch\n{word}\nhives\n"), label="SD")][:2] == ["rash", "itch"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("rash\n", "row 1: “rash” has no class"),
        ("term,label\nrash,SD\nitch,ADR\n", "row 3: “ADR” is not a class"),
        ("a,b,label\nrash,itch,SD\n", "is called “term”"),
        (SIDER + "CID100000001\tCID0\n", "line 3: this is not a row of SIDER"),
        (MPQA + "type=weak\n", "line 5: this is not an MPQA clue"),
        (conso("1", "aspirin", "IN") + "2|ENG|\n", "line 2: this is not a row of 18 fields"),
        (conso("C0000001", "Nausea"), "needs two files"),
        (sty("C0000001", "T184"), "needs two files"),
        (gzip.compress(SIDER.encode())[:-10], "damaged or cut short"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(UserError, match=message):
        read(lexicon(content))


@pytest.mark.parametrize(
    "content",
    [
        SIDER,
        gzip.compress(SIDER.encode()),
        SIDER.replace("\n", "\t\r\n"),
        "SIDER 4.1\n\n" + SIDER.replace("\t", ";") + ";;;;;\n",
        "".join('"' + line.replace("\t", '","') + '"\n' for line in SIDER.splitlines()),
    ],
)
def test_sider_gives_side_effects_however_it_was_saved_or_named(content):
    assert read(lexicon(content, "download.gz")) == [("Feeling queasy", "SD"), ("Nausea", "SD")]


@pytest.mark.parametrize(
    ("line", "indication"),
    [
        ("CID100000001\tCID000000001\tC0000001\tPT\tC0000002\tNausea", False),
        ("a/label.html\tCID100000001\tCID000000001\tC0000001\tPT\tC0000002\tNausea", False),
        ("CID100000001\tCID000000001\tC0000001\t\t21%\t0.21\t0.21\tPT\tC0000002\tNausea", False),
        ("CID100000001\tC0000001\ttext_mention\tQueasy\tPT\tC0000002\tNausea", True),
    ],
)
def test_each_table_of_sider_gives_the_same_row(line, indication):
    assert list(sider.rows(lexicon(line))) == [("CID100000001", "C0000001", "PT", "C0000002", "Nausea", indication)]
    assert read(lexicon(line)) == [("Nausea", "SYM" if indication else "SD")]


def test_mpqa_gives_polarity_and_leaves_neutral_words_out():
    assert read(lexicon(MPQA)) == [("gloomy", "N"), ("sunny", "P"), ("dull", "N")]


def test_rxnorm_gives_current_english_ingredients_brands_and_forms():
    rows = [
        conso("1", "sertraline", "IN"),
        conso("2", "Zoloft", "BN"),
        conso("3", "sertraline 50 MG Oral Tablet", "SCD"),
        conso("4", "Oral Tablet", "DF"),
        conso("5", "Oldbrand", "BN", suppressed="O"),
        conso("6", "sertralina", "IN", language="SPA"),
    ]
    assert read(lexicon("".join(rows))) == [("sertraline", "D"), ("Zoloft", "D"), ("Oral Tablet", "DOSE")]


@pytest.mark.parametrize("order", [1, -1])
def test_the_umls_gives_three_groups_in_either_order_of_its_files(order):
    names = (
        conso("C01", "Aspirin") + conso("C02", "Nausea (finding)") + conso("C03", "Liver, NOS") + conso("C04", "Cat")
    )
    types = sty("C01", "T109") + sty("C01", "T121") + sty("C02", "T184") + sty("C03", "T023") + sty("C04", "T015")
    assert read(*[lexicon(names), lexicon(types)][::order]) == [
        ("Aspirin", "ORCH_PHSU"),
        ("Nausea", "SOSY_DSYN"),
        ("Liver", "UMLS_BPOC"),
    ]


def test_a_source_is_read_as_it_is_asked_for():
    big = lexicon("".join(conso(f"C{number:07}", f"Ménière {number}") for number in range(20_000)))
    assert next(rrf.names(big)).name == "Ménière 0"
    assert big.file.tell() < len(big.file.getvalue()) / 5


def test_a_packed_file_is_refused_at_its_limit(monkeypatch):
    monkeypatch.setattr(lists, "MAX_FILE_BYTES", 100_000)
    with pytest.raises(UserError, match="unpacks to more than"):
        read(lexicon(gzip.compress("é\n".encode() * 100_000)), label="SD")


def test_an_endless_line_is_refused():
    with pytest.raises(UserError, match="line 1 is past the limit"):
        read(lexicon("a " * 600_000), label="SD")


def test_mpqa_leaves_out_words_whose_polarity_is_another_part_of_speechs():
    clues = [("back", "verb", "positive"), ("fine", "adj", "positive"), ("fine", "verb", "negative")]
    clues += [("patient", "adj", "positive"), ("fret", "verb", "negative"), ("fret", "noun", "neutral")]
    lines = "".join(f"type=weaksubj len=1 word1={w} pos1={p} stemmed1=n priorpolarity={s}\n" for w, p, s in clues)
    assert read(lexicon(lines)) == [("fine", "P")]


def test_rxnorms_mere_substances_are_no_drugs():
    rows = [("IN", "sertraline"), ("SU", "grapefruit")]
    lines = "".join(f"1|ENG||||||1||||RXNORM|{kind}|1|{name}||N|4096|\n" for kind, name in rows)
    assert read(lexicon(lines)) == [("sertraline", "D")]
