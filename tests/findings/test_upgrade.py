"""Format 1's corrections become checks. tests/format1 opens real files; these are the cases that they lack."""

from importlib import import_module
from types import SimpleNamespace

import pytest

upgrade = import_module("findings.migrations.0003_corrections_to_checks")

NAMED = upgrade.Read("named", "sertraline", "", "", 0, 6)
NAUSEA = upgrade.Read("side_effect", "sertraline", "Nausea", "", 8, 18)
DENIED = upgrade.Read("none", "sertraline", "Nausea", "", 12, 18)
DOSE = upgrade.Read("dose", "sertraline", "", "50 mg", 12, 18)
PROZAC = SimpleNamespace(text="fluoxetine")


@pytest.mark.parametrize(
    ("said", "kind", "drug", "seen", "right", "stands"),
    [
        ([NAUSEA], "benefit", None, (8, "sertraline", "side_effect"), (8, "sertraline", "benefit"), True),
        ([DENIED], "side_effect", None, None, (12, "sertraline", "side_effect"), True),
        ([DOSE], None, PROZAC, (12, "sertraline", "dose"), (12, "fluoxetine", "dose"), True),
        ([], "none", None, (12, "sertraline", "side_effect"), None, True),
        ([], "improved", None, None, (12, "sertraline", "improved"), True),
        ([], None, PROZAC, None, (12, "fluoxetine", "side_effect"), False),
    ],
    ids=["edges moved", "denied", "dose", "gone and rejected", "gone, of a known kind", "gone, of no known kind"],
)
def test_a_correction_is_resolved_against_its_reading(said, kind, drug, seen, right, stands):
    correction = SimpleNamespace(start=12, end=18, kind=kind and upgrade.KINDS.index(kind), drug=drug, effect=None)
    *pair, of_dose, known = upgrade.as_check(correction, [NAMED, *said])
    assert [each and (each["start"], each["drug"], each["kind"]) for each in pair] == [seen, right]
    assert (of_dose, known) == (said == [DOSE], stands)
