import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from medlabel.formats.masking import mask

IDENTIFIERS = {
    "e-mail addresses": [
        "jo.lee+pd@mail.example.org",
        "12345@163.com",
        "jo@home.com",
        "o'neil@example.de",
        r"jo\_lee@example.org",
        "jo at gmail dot com",
        "jo[at]example[dot]org",
    ],
    "phone numbers": [
        *("(202) 555-0143", "202-555-0143", "202.555.0143", "2025550143", "1-800-555-0100", "+1 202 555 0143"),
        *("+44 20 7946 0958", "020 7946 0958", "07700 900123", "01 99 00 12 34", "+49 (30) 901820", "555-0143"),
        *("202–555–0188", "202/555-0188", "202‑555‑0188", "(202)\xa0555-0188", "202 - 555 - 0188"),
    ],
    "handles": ["@pd_warrior", "@2cool4u", "u/shaky-hands", "/u/shaky", r"u/shaky\_hands", r"@pd\_warrior"],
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
    *(
        "pain.it hurts",
        "tired.Come on",
        "awful.Co-workers saw it",
        "awww.so sad",
        "dizzy.Org charts",
        "so ill.Net effect",
        "100/200-1000",
        "NDC 0049-4960-30",
    ),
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


def test_a_phone_number_may_touch_a_word():
    assert mask("text me on202-555-0188thanks", Counter()) == f"text me on{'X' * 12}thanks"


@pytest.mark.parametrize(
    ("kind", "marked"),
    [
        *(
            ("names", marked)
            for marked in (
                "I saw Dr. [Okonjo] on Monday.",
                "Dr [Anna K. Lindqvist] raised the dose",
                "dr. [patel] said to stop",
                "my doctor, [Susan Miller], said so",
                "my doc [Sarah] said so",
                "I saw Dr. van der [Berg] today",
                "Dr. [Stevens] said so",
                "It works. Cheers [Dave]",
                "Mrs. [O'Rourke] gave me the leaflet",
                "My husband [Tobias] takes it. [Tobias] sleeps all day.",
                "My 9 year old son, [Kwame], has tics",
                "my wife [sarah] is on it",
                "My daughter [Yasmin] has epilepsy.",
                "Hi, my name is [Ingrid] and I have gout",
                "Thanks [Susan], that helps",
                "Hope this helps.\n\nCheers,\n[Thandiwe]",
                "It worked for me. [Linda M].",
                "Good luck!\n- [Ravi]",
            )
        ),
        ("street addresses", "Send it to [14 Larch Hill Road] please"),
        ("street addresses", "We are at [902 W. Elm St, Apt 4, Springfield, IL 62704]."),
        ("street addresses", "i live at [7 mill lane] near the clinic"),
        ("street addresses", "Write to [PO Box 1180]"),
        ("birth dates", "DOB: [04/07/1961], female"),
        ("birth dates", "I was born on [March 3rd, 1958] and"),
        ("birth dates", "her date of birth is [3 March 1958]."),
        ("birth dates", "D.O.B. [1958-03-03]"),
    ],
)
def test_people_are_masked_where_the_text_signals_them(kind, marked):
    counts = Counter()
    expected = re.sub(r"\[(.*?)\]", lambda match: "X" * len(match[1]), marked)
    assert mask(re.sub(r"[][]", "", marked), counts) == expected
    assert counts == {kind: marked.count("[")}


@pytest.mark.parametrize(
    "text",
    [
        *("I gave my daughter Yasmin for her acne.", "For my wife, Camila was awful.", "Thanks, Lyrica!"),
        *("My father Parkinson's is worse", "my mom Alzheimer's", "I told my Dr. He shrugged.", "MS Contin helped"),
        *("I rang the Dr. Switched to Requip.", "MY DR. PUT ME ON IT", "saw the doctor. Nausea is gone"),
        *("I see the Dr. Jan 5th", "The Nurse Practitioner agreed", "How to Help Your Mother Cope", "Thanks, Everyone"),
        *("Its brand name is Effexor", "It was bad.\n- Nausea", "I miss Ambien", "my husband will try it"),
        *(
            "I asked my doctor, Yasmin was her answer",
            "Told the Dr. Parkinson's runs in the family",
            "2 Tylenol Way too often",
            "I saw the Dr. Down to 5 mg now",
        ),
        *("I take 20 Mg Dr says", "a 2 Hour Drive", "born in 1958", "my birthday on 3 March was ruined"),
    ],
)
def test_drugs_illnesses_and_plain_words_are_not_people(text):
    assert mask(text, Counter()) == text


@pytest.mark.parametrize(
    "marked", ["same[@made_up] lol", "hi [＠madeup]", "[@made@madeup] hi", "hi [U/madeup]", "see [example.io/jo]"]
)
def test_handles_and_links_in_rarer_spellings(marked):
    expected = re.sub(r"\[(.*?)\]", lambda match: "X" * len(match[1]), marked)
    assert mask(re.sub(r"[][]", "", marked), Counter()) == expected
