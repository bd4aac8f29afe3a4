from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from medlabel.statistics.id_sets import IdSet

IDS = st.lists(st.integers(0, 40))


@patch("medlabel.statistics.id_sets._FEW", 4)
@given(IDS, IDS, st.integers(-2, 50))
def test_it_does_what_a_set_does_beside_its_own_kind_or_a_set(some, others, number):
    one, other = set(some), set(others)
    ours, theirs = IdSet.of(some[:3], some[3:]), IdSet.parse(",".join(map(str, others)))
    for left, right in ((ours, theirs), (ours, other), (one, theirs)):
        results = [left & right, left - right, left | right]
        assert [sorted(result) for result in results] == [sorted(one & other), sorted(one - other), sorted(one | other)]
    assert (len(ours), number in ours, ours.in_common(theirs)) == (len(one), number in one, len(one & other))
