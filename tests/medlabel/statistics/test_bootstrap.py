import numpy as np
import pytest

from medlabel.statistics import bootstrap
from medlabel.statistics.bootstrap import grouped_resampling, resampled_sums, resampling, with_interval


def test_each_resample_draws_as_many_posts_as_there_are():
    weights = resampling(7, resamples=50)
    assert (weights[0] == 1).all()
    assert (weights.sum(axis=1) == 7).all()


@pytest.mark.parametrize("posts", [500, 3 * bootstrap.MOST_GROUPS])
def test_the_interval_of_a_mean_is_the_textbook_one(posts):
    values = np.random.default_rng(1).normal(size=posts)
    rows = np.stack([values, np.ones(posts)], axis=1)
    total, count = resampled_sums(rows, np.arange(posts), grouped_resampling(posts))
    mean, low, high = with_interval(total / count)
    assert mean == pytest.approx(values.mean())
    assert high - low == pytest.approx(2 * 1.96 * values.std() / posts**0.5, rel=0.12)


def test_undefined_resamples_are_left_out():
    assert with_interval(np.array([1.0, np.nan, 2.0, 2.0])) == (1, 2, 2)
    assert with_interval(np.array([1.0, np.nan])) == (1, 1, 1)
