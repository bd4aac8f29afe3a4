import io

import pytest

from medlabel.errors import UserError
from medlabel.formats.lexicons.files import Lexicon
from medlabel.formats.lexicons.vocabularies import read_vocabularies

LLT = "10000001$Nausea$10000001$$$$$$$Y$$\r\n10000002$Feeling queasy$10000001$$$$$$$Y$$\r\n"
PT = "10000001$Nausea$$10000009$$$$$$$$\r\n"
MDHIER = (
    "10000001$1$2$10000008$Nausea$a$b$Other disorders$O$$10000009$N$\r\n"
    "10000001$3$4$10000009$Nausea$c$d$Gut disorders$G$$10000009$Y$\r\n"
)


def read(**files):
    lexicons = [
        Lexicon(io.BytesIO(data if isinstance(data, bytes) else data.encode()), ".".join(name.rsplit("_", 1)))
        for name, data in files.items()
    ]
    [vocabulary] = read_vocabularies(lexicons).values()
    return vocabulary


def rrf(concept, source, name, preferred=False):
    status = ("P", "PF", "Y") if preferred else ("S", "VO", "N")
    return f"{concept}|ENG|{status[0]}|L1|{status[1]}|S1|{status[2]}|A1||||{source}|PT|1|{name}|0|N||\n"


@pytest.mark.parametrize(
    "files",
    [
        {"a_csv": "code,name,synonyms\n007,Nausea,queasy|feeling sick\n"},
        {"a_csv": 'code,name,synonyms\n007,Nausea,"queasy, feeling sick"\n'},
        {"a_csv": 'My concepts\n\nCode;Name;Synonyms\n007;Nausea;"Queasy; Feeling sick"\n;;\n'.encode("utf-16")},
        {"a_tsv": "code\tname\tsynonym\n007\tNausea\tqueasy\n007\t\tfeeling sick\n"},
        {"a_jsonl": '{"code": "007", "name": "Nausea", "synonyms": ["queasy", "feeling sick"]}\n'},
        {"a_jsonl": '{"text": "queasy", "code": "007"}\n{"text": "feeling sick", "code": "007", "name": "Nausea"}\n'},
    ],
)
def test_a_table_as_people_save_it(files):
    vocabulary = read(**files)
    assert vocabulary.names == {"007": "Nausea"}
    assert vocabulary.votes == {("queasy", "007"): 1, ("feeling sick", "007"): 1}


@pytest.mark.parametrize(
    ("files", "organ"),
    [
        ({"llt_asc": LLT}, None),
        ({"LLT_ASC": LLT, "pt_asc": PT, "soc_asc": "10000009$Gut disorders$G$$\r\n"}, "Gut disorders"),
        ({"llt_asc": LLT, "mdhier_asc": MDHIER, "hlt_asc": "1$a$\r\n"}, "Gut disorders"),
    ],
)
def test_meddra(files, organ):
    vocabulary = read(**files)
    assert vocabulary.names == {"10000001": "Nausea"}
    assert ("feeling queasy", "10000001") in vocabulary.votes
    assert vocabulary.organs.get("10000001") == organ


def test_sider_leads_a_wording_to_its_preferred_term():
    vocabulary = read(
        se_tsv="CID100000001\tCID000000001\tC0000001\tLLT\tC0000001\tTummy ache\n"
        "CID100000001\tCID000000001\tC0000001\tPT\tC0000002\tAbdominal pain\n"
    )
    assert vocabulary.names == {"C0000002": "Abdominal pain"}
    assert vocabulary.votes == {("tummy ache", "C0000002"): 1}


def test_the_umls_keeps_complaints_under_their_preferred_names():
    vocabulary = read(
        MRCONSO_RRF=rrf("C0000001", "CHV", "queasy")
        + rrf("C0000001", "MSH", "Nausea", True)
        + rrf("C0000002", "CHV", "leg"),
        MRSTY_RRF="C0000001|T184|A2|Sign or Symptom|AT1||\nC0000002|T023|A1|Body Part|AT2||\n",
    )
    assert vocabulary.names == {"C0000001": "Nausea"}
    assert set(vocabulary.votes) == {("queasy", "C0000001"), ("nausea", "C0000001")}


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"a_csv": ""}, "empty"),
        ({"a_csv": "code,name\n"}, "holds no concepts"),
        ({"a_csv": "code,name\n1,Rash\n,Nausea\n"}, "row 3: there is no code"),
        ({"a_jsonl": '{"code": "1"}\n'}, "neither a name nor a text"),
        ({"a_csv": f"code,name\n{'1' * 65},Rash\n"}, "at most 64"),
        ({"llt_asc": "not MedDRA\n"}, "line 1"),
        ({"soc_asc": "1$Gut$\n"}, "llt.asc"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(files, cause):
    with pytest.raises(UserError, match=cause):
        read(**files)
