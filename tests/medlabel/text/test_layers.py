from dataclasses import replace

import pytest

from medlabel.text.layers import layered_statements
from medlabel.text.statements import Check, Statement

# "Allo helped my gout, for a while."
HELPED = Statement(15, 19, "allo", "improved", 0, 4, origin="model", confidence=0.8)
FAILED = replace(HELPED, kind="no_effect")


def claims(checks, *read):
    return [each.claim for each in layered_statements(None, checks, read)]


@pytest.mark.parametrize(
    "later",
    [
        replace(HELPED, drug="allopurinol"),
        replace(HELPED, drug="allopurinol", start=12, kind="worsened"),
        replace(HELPED, drug="ALLO", drug_start=None, drug_end=None),
    ],
)
def test_a_check_holds_when_a_later_reader_names_the_drug_otherwise(later):
    assert claims([Check(HELPED, None)], later) == []
    assert claims([Check(HELPED, HELPED)], later) == [HELPED.claim]


def test_a_check_of_a_brand_holds_for_its_generic_name_and_no_other_drug():
    brand = Statement(15, 19, "Zoloft", "improved")
    other = replace(brand, drug="fluoxetine")
    assert claims([Check(brand, None)], replace(brand, drug="sertraline"), other) == [other.claim]


def test_two_counted_statements_in_the_same_words_are_checked_one_by_one():
    assert claims([Check(HELPED, HELPED)], HELPED, FAILED) == [HELPED.claim, FAILED.claim]
    assert claims([Check(HELPED, None)], HELPED, FAILED) == [FAILED.claim]
    assert claims([Check(HELPED, FAILED)], HELPED, FAILED) == [FAILED.claim]


def test_a_rejection_holds_when_the_reader_prefers_another_kind():
    assert claims([Check(HELPED, None)], replace(HELPED, confidence=0.05), FAILED) == []


def test_rejecting_a_second_guess_leaves_the_counted_statement():
    guess = replace(FAILED, confidence=0.05)
    assert claims([Check(guess, None)], HELPED, guess) == [HELPED.claim]
    assert claims([Check(guess, None)], replace(FAILED, start=12)) == []
    assert claims([Check(guess, guess)], HELPED, guess) == [FAILED.claim]
