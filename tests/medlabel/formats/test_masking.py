from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.formats.masking import mask

IDENTIFIERS = {
    "e-mail addresses": ["jo.lee+pd@mail.example.org", "12345@163.com", "jo@home.com", "o'neil@example.de"],
    "phone numbers": [
        *("(202) 555-0143", "202-555-0143", "202.555.0143", "2025550143", "1-800-555-0100", "+1 202 555 0143"),
        *("+44 20 7946 0958", "020 7946 0958", "07700 900123", "01 99 00 12 34", "+49 (30) 901820", "555-0143"),
    ],
    "handles": ["@pd_warrior", "@2cool4u", "u/shaky-hands", "/u/shaky"],
    "links": ["https://example.org/a?b=1&c=jo@x.org", "www.example.de/p", "example.com/forum/1", "bit.ly/3xYz"],
}
CLINICAL = [
    *("25/100 mg 3x a day", "250-500-1000 mg", "100 200 1000", "went 300-600-1200 in weeks", "500-1000mg", "112-1375"),
    *(
        "2@bedtime.It works",
        "50mg @night",
        "one @8pm",
        "@ 10:30",
        "start @50mg",
        "10 u/day",
        "ALT 40 u/ml",
        "20u/night",
    ),
    *(
        "on 01-02-2024",
        "2024-01-31 10:30",
        "12.03.2019",
        "1998-2004",
        "20240131",
        "at 0800 1200 1600",
        "0.125 0.25 1.5",
    ),
    *("BP 120/80", "A1c 6.5", "platelets 150,000", "viral load 1200000", "glucose 210 185 1430 kcal", "+2.5 lbs"),
    *("started @300mgs", "@2tabs daily", "@20mgx2", "@1x50mg", "@120bpm", "up @7ish", "5mg@evening.it helps"),
    *(
        "white cell count 450-1100",
        "Cell Count: 450-1100",
        "to reach 900-1200",
        "call if it tops 503-1012",
        "at 0730 1130 1545",
    ),
    *("pain.it hurts", "tired.Come on", "awful.Co-workers saw it", "awww.so sad", "NDC 0049-4960-30"),
]


@pytest.mark.parametrize(("kind", "typed"), [(kind, typed) for kind in IDENTIFIERS for typed in IDENTIFIERS[kind]])
def test_an_identifier_is_filled_over_and_counted(kind, typed):
    counts = Counter()
    assert mask(f"😩 call {typed}. Thanks", counts) == f"😩 call {'X' * len(typed)}. Thanks"
    assert counts == {kind: 1}


@pytest.mark.parametrize("text", CLINICAL)
def test_doses_dates_and_lab_values_stay(text):
    assert mask(text, Counter()) == text


@given(st.lists(st.sampled_from([*CLINICAL, *(t for typed in IDENTIFIERS.values() for t in typed), *" .,@/\n"])))
def test_masking_keeps_the_length_and_a_second_time_changes_nothing(pieces):
    text = "".join(pieces)
    once = mask(text, Counter())
    assert len(once) == len(text)
    assert mask(once, Counter()) == once
