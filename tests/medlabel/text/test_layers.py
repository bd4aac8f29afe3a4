from dataclasses import replace
from random import Random

import pytest

from medlabel.text.layers import layered_statements
from medlabel.text.statements import Check, Statement

TEXT = "Allo helped my gout, for a while. Gout is awful, and so is pain."
HELPED = Statement(15, 19, "allo", "improved", 0, 4, origin="model", confidence=0.8)
FAILED = replace(HELPED, kind="no_effect")


def claims(checks, *read):
    return [each.claim for each in layered_statements(TEXT, None, checks, read) if each.counted]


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


@pytest.mark.parametrize("twin", [replace(HELPED, start=12), replace(HELPED, end=32, kind="benefit")])
def test_a_check_decides_a_counted_statement_that_says_the_same_in_overlapping_words(twin):
    assert claims([Check(HELPED, None)], HELPED, twin) == []
    assert claims([Check(HELPED, HELPED)], HELPED, twin) == [HELPED.claim]
    assert claims([Check(HELPED, FAILED)], HELPED, twin, replace(FAILED, start=12)) == [FAILED.claim]


def test_a_second_effect_in_overlapping_words_can_still_be_confirmed():
    wider = replace(HELPED, end=32)
    checks = [Check(HELPED, HELPED)]
    _, doubted = layered_statements(TEXT, None, checks, [HELPED, wider])
    assert (doubted.claim, doubted.counted) == (wider.claim, False)
    assert claims([*checks, Check(doubted, doubted)], HELPED, wider) == [HELPED.claim, wider.claim]
    assert [
        each.claim for each in layered_statements(TEXT, None, [*checks, Check(doubted, None)], [HELPED, wider])
    ] == [HELPED.claim]


@pytest.mark.parametrize("seed", range(30))
def test_moving_a_readers_edges_never_changes_what_checks_decide(seed):
    random = Random(seed)
    drugs, kinds = ("allopurinol", "colchicine"), ("improved", "benefit", "no_effect", "side_effect")
    made = [Statement(15, 19, drug, kind, origin="model", confidence=0.8) for drug in drugs for kind in kinds]
    read = random.sample(made, 4)
    checks = [Check(seen, random.choice([None, seen, random.choice(made)])) for seen in random.sample(read, 2)]
    moved = [replace(each, start=random.choice([5, 12, 15]), end=random.choice([19, 32])) for each in read]

    def said(statements):
        return {(drug, kind) for _, _, drug, kind in claims(checks, *statements)}

    assert said(moved) == said(read) == said([*read, *moved])


def test_a_rejection_holds_when_the_reader_prefers_another_kind():
    assert claims([Check(HELPED, None)], replace(HELPED, confidence=0.05), FAILED) == []


def test_rejecting_a_second_guess_leaves_the_counted_statement():
    guess = replace(FAILED, confidence=0.05)
    assert claims([Check(guess, None)], HELPED, guess) == [HELPED.claim]
    assert claims([Check(guess, None)], replace(FAILED, start=12)) == []
    assert claims([Check(guess, guess)], HELPED, guess) == [FAILED.claim]


AGAIN, PAIN = replace(HELPED, start=34, end=38), replace(HELPED, start=59, end=63)


@pytest.mark.parametrize("right", [None, FAILED, replace(HELPED, drug="colchicine", drug_start=None, drug_end=None)])
def test_a_repeat_of_what_was_found_wrong_is_offered_but_not_counted(right):
    said = layered_statements(TEXT, None, [Check(HELPED, right)], [HELPED, AGAIN, PAIN])
    assert {each.start: each.counted for each in said if each.start > HELPED.start} == {34: False, 59: True}


def test_a_repeat_counts_if_it_says_something_else_or_is_confirmed():
    rejected = Check(HELPED, None)
    for other in (replace(AGAIN, kind="worsened"), replace(AGAIN, drug="colchicine", drug_start=None, drug_end=None)):
        assert claims([rejected], HELPED, other) == [other.claim]
    assert claims([rejected, Check(AGAIN, AGAIN)], HELPED, AGAIN) == [AGAIN.claim]
    assert claims([Check(HELPED, HELPED)], HELPED, AGAIN) == [HELPED.claim, AGAIN.claim]
