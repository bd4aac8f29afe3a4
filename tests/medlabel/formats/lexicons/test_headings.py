import io

import pytest

from medlabel.formats.lexicons.files import Lexicon
from medlabel.formats.lexicons.lists import entries


@pytest.mark.parametrize(
    ("table", "terms"),
    [
        ("Side effect;Count\nbrain zaps;3\n", [("brain zaps", "SD")]),
        ("No,Symptoms,Notes\n1,rash,rare\n", [("rash", "SD")]),
        ("rash,Side effect\nitch,Side effect\n", [("rash", "SD"), ("itch", "SD")]),
        ("rash,SD\nsymptoms,SYM\n", [("rash", "SD"), ("symptoms", "SYM")]),
        ("rash\nmedication\nitch\n", [("rash", "SD"), ("medication", "SD"), ("itch", "SD")]),
    ],
)
def test_a_subject_heads_a_table_unless_it_is_a_term(table, terms):
    assert list(entries(Lexicon(io.BytesIO(table.encode()), "terms.csv"), "SD")) == terms


@pytest.mark.parametrize("name", ["terms.txt", "terms.csv"])
@pytest.mark.parametrize(
    "title",
    [
        "Side effects of levodopa\n",
        "Our list, spring 2024\n",
        "Reported by patients:\n",
        "Movement clinic\n\n",
        "Terms list\n",
    ],
)
def test_a_title_above_a_plain_list_is_no_term(name, title):
    lexicon = Lexicon(io.BytesIO(f"{title}nausea\ndry mouth\nitch\n".encode()), name)
    assert [entry.term for entry in entries(lexicon, "SD")] == ["nausea", "dry mouth", "itch"]
    assert lexicon.headings == [title.strip()]


@pytest.mark.parametrize(
    "content", ["Dry mouth\nItch\nNausea\n", "Dry mouth\n\nItch\n\nNausea\n", "listless\n\nitch\nrash\n"]
)
def test_a_first_term_is_no_title(content):
    assert len(list(entries(Lexicon(io.BytesIO(content.encode()), "terms.txt"), "SD"))) == 3


@pytest.mark.parametrize("header", ["", "Term,Label\n", "Movement clinic\n", "Movement clinic,\n,\nTerm,Category\n"])
def test_a_class_may_go_by_part_of_its_name(header):
    lexicon = Lexicon(io.BytesIO(f"{header}madeupine,Drug\nitch,Side-effects\nknee,body part\n".encode()), "terms.csv")
    assert list(entries(lexicon)) == [("madeupine", "D"), ("itch", "SD"), ("knee", "BPOC")]
