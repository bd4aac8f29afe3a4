import re

import pytest

from medlabel.learning.filter.examples import reports_side_effect
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("It gave me nausea.", True),
        ("I had no nausea or cramps.", False),
        ("No nausea, but awful cramps.", True),
        ("It did not work. Then nausea.", True),
        ("Nothing but nausea.", True),
        ("It works.", False),
    ],
)
def test_an_undenied_side_effect_span_is_a_report(text, answer):
    spans = [Span(*match.span(), "SD") for match in re.finditer("nausea|cramps", text)]
    assert reports_side_effect(text, Labelled(spans, ["SD"]), starter_dictionaries()) is answer


def test_statements_come_before_spans_and_other_classes_say_nothing():
    indication = Labelled([Span(4, 10, "SD")], ["SD"], [Statement(4, 10, "ondansetron", "indication")])
    assert reports_side_effect("For nausea", indication, starter_dictionaries()) is False
    assert reports_side_effect("For nausea", Labelled([], ["D"]), starter_dictionaries()) is None
