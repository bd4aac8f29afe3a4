import numpy as np

from medlabel.learning.reader.network import Schedule, rows_of, trained, untrained_network


def test_the_order_of_a_rows_features_does_not_change_what_is_learnt():
    random = np.random.default_rng(0)
    features = [random.choice(40, 8, replace=False).tolist() for _ in range(200)]
    vectors, targets = np.zeros((200, 8), np.float32), np.eye(2, dtype=np.float32)[random.integers(2, size=200)]

    def learnt(rows):
        return trained(untrained_network(rows, 2, 4, 1), rows, targets, Schedule(2, 0.1, 0.01, dropout=0.5))

    one, other = (learnt(rows_of([own[::step] for own in features], vectors)) for step in (1, -1))
    assert one.linear.any()
    assert np.array_equal(one.linear, other.linear)
    assert np.array_equal(one.embeddings, other.embeddings)
