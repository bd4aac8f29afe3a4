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
