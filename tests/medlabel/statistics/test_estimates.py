import random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from medlabel.statistics import tallies
from medlabel.statistics.estimates import estimate, share_of, share_to_halve
from medlabel.statistics.odds import Side, audited_odds, audited_p_value, q_values, reporting_odds
from medlabel.statistics.tallies import Flag, Sample, Stratum, Tally, flagged_posts, read_start


def plain(posts, read, found):
    return Tally((Stratum(posts - read, read, found),), least=found, most=posts - read + found)


def tally_of(sample, flags, found):
    return tallies.tally_of(sample, flagged_posts((flag, [post]) for post, flag in flags.items()), found)


def first(read, of):
    return Sample(set(), set(range(read)), set(range(read, of)))


@pytest.mark.parametrize(("posts", "read", "found"), [(900, 100, 7), (150_000, 200, 60), (50, 48, 47), (400, 5, 5)])
def test_one_stratum_gives_the_beta_binomials_percentiles(posts, read, found):
    rest = stats.betabinom(posts - read, found + 0.5, read - found + 0.5).pmf(np.arange(posts - read + 1)).cumsum()
    low, high = found + np.searchsorted(rest, [0.025, 0.975])
    assert estimate(plain(posts, read, found)) == pytest.approx((posts * found / read, low, high), abs=1)


def test_large_strata_add_up_as_random_draws_do():
    strata = (Stratum(9000, 30, 24), Stratum(20_000, 40, 3), Stratum(120_000, 300, 2))
    rng = np.random.default_rng(0)
    draws = sum(rng.binomial(s.unread, rng.beta(s.found + 0.5, s.read - s.found + 0.5, 200_000)) for s in strata) + 29
    _, low, high = estimate(Tally(strata, least=29, most=149_029))
    assert [low, high] == pytest.approx(np.quantile(draws, [0.025, 0.975]), rel=0.005)


def test_a_finding_that_the_sample_missed_is_not_inflated_by_the_prior():
    value, low, high = estimate(plain(150_000, 100, 0))
    assert (value, low) == (0, 0)
    assert 3000 < high < 4500


def test_one_sampled_post_may_be_the_only_one():
    assert estimate(plain(150_000, 100, 1))[:2] == (1500, 1)


def test_checks_after_the_draw_only_raise_the_lower_bound():
    sample, flags = first(20, 200), dict.fromkeys([0, 1, 2, 3, *range(100, 130)], Flag.COUNTED)
    before = estimate(tally_of(sample, flags, {0, 1, 2}))
    after = estimate(tally_of(sample, flags, {0, 1, 2, *range(100, 118)}))
    assert before.low < after.low == 21
    assert (after.value, after.high) == (before.value, before.high)


def test_checks_before_the_draw_are_certain_until_they_are_undone():
    sample, flags = first(20, 200), dict.fromkeys(range(100, 130), Flag.CONFIRMED)
    assert estimate(tally_of(sample, flags, set(flags)))[:2] == (30, 30)
    assert estimate(tally_of(sample, flags, set())).low == 0


def test_a_frame_that_is_wholly_read_is_counted_exactly():
    sample = Sample({0, 1}, {2, 3}, {4, 5, 6}, settled={4, 5, 6})
    assert estimate(tally_of(sample, {3: Flag.COUNTED, 5: Flag.DOUBTFUL}, {0, 2, 6})) == (3, 3, 3)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ksrt"), st.sampled_from(Flag), st.booleans()), max_size=40))
def test_an_estimate_lies_between_what_is_confirmed_and_what_is_possible(posts):
    def part(*names):
        return {post for post, (name, _, _) in enumerate(posts) if name in names}

    found = {post for post, (_, _, reports) in enumerate(posts) if reports}
    sample = Sample(part("k"), part("s"), part("r", "t"), part("t"))
    flags, even = {post: each[1] for post, each in enumerate(posts)}, set(range(0, len(posts), 2))
    whole = tally_of(sample, flags, found)
    value, low, high = estimate(whole)
    assert len(found) <= low <= value <= high <= len(found | part("r"))
    assert whole - tally_of(sample.within(even), flags, found) == tally_of(sample.without(even), flags, found)


@pytest.mark.parametrize(("recall", "false", "widest"), [(0.9, 0.01, 0.65), (0.1, 0.3, 1.2), (0, 1, 0.75)])
def test_intervals_hold_the_truth_whatever_the_model(recall, false, widest):
    rng, held, widths = random.Random(1), [], []
    for _ in range(300):
        truth = set(rng.sample(range(600), rng.randrange(30, 120)))
        flags = {post: Flag.COUNTED for post in range(600) if rng.random() < (recall if post in truth else false)}
        found = truth & set(range(100))
        (_, low, high), alone = (estimate(tally_of(first(100, 600), each, found)) for each in (flags, {}))
        held.append(low <= len(truth) <= high)
        widths.append((high - low) / (alone.high - alone.low))
    assert np.mean(held) >= 0.93
    assert np.mean(widths) <= widest


def test_posts_read_out_of_turn_are_not_in_the_read_start():
    assert [read_start([7, 3, 9], read) for read in ({3, 9}, {7, 9}, {3, 7, 9})] == [0, 1, 3]


def test_halving_an_interval_takes_four_times_the_posts_of_a_large_frame():
    assert share_to_halve(plain(100_000, 200, 40)) * 99_800 == pytest.approx(600, rel=0.08)
    assert share_to_halve(plain(300, 200, 40)) < 0.8
    assert share_to_halve(plain(200, 200, 40)) == 0


def test_items_that_err_together_widen_a_shares_interval():
    alone, together = share_of([(1, 1)] * 80 + [(0, 1)] * 20), share_of([(10, 10)] * 8 + [(0, 10)] * 2)
    assert alone == pytest.approx((0.8, *stats.binomtest(80, 100).proportion_ci(method="wilson")), abs=1e-6)
    assert together == pytest.approx((0.8, *stats.binomtest(8, 10).proportion_ci(method="wilson")), abs=1e-6)
    assert share_of([(0, 0)]) is None


def test_odds_of_wholly_read_posts_are_woolfs_and_an_audit_widens_them():
    whole = Side(200, plain(200, 200, 40)), Side(500, plain(500, 500, 50))
    woolf = [each[0] for each in reporting_odds(*np.array([[40], [160], [50], [450]]))]
    assert audited_odds(*whole) == pytest.approx(woolf, rel=1e-4)
    ratio, low, high = audited_odds(Side(200, plain(200, 50, 10)), Side(500, plain(500, 50, 5)))
    assert ratio == pytest.approx(woolf[0])
    assert low < 0.6 * woolf[1] and high > 1.6 * woolf[2]


@pytest.mark.parametrize("found", range(5, 20, 2))
def test_the_p_value_agrees_with_the_interval(found):
    sides = Side(2000, plain(2000, 50, found)), Side(5000, plain(5000, 50, 5))
    assert (audited_p_value(*sides) < 0.05) == (audited_odds(*sides).low > 1)


def test_q_values_are_benjamini_and_hochbergs():
    p_values = [0.04, 0.001, 0.3, 0.012, 0.011]
    assert q_values(p_values, 9) == pytest.approx(stats.false_discovery_control([*p_values, 1, 1, 1, 1])[:5])
    assert q_values([], 4) == []
