import random

import pytest
from sklearn.metrics import cohen_kappa_score

from medlabel.statistics.agreement_counts import SharedPost
from medlabel.statistics.agreement_statements import measure_statements
from medlabel.text.gold import Labelled
from medlabel.text.statements import KINDS, Statement


def shared(pk, first, second):
    return SharedPost(pk, "", "", {"a": Labelled((), (), first), "b": Labelled((), (), second)})


def test_kappa_is_scikit_learns_on_the_links_that_either_made():
    chance, posts, links = random.Random(0), [], []
    for pk in range(40):
        kinds = [(kind, chance.choice([kind, kind, None, *KINDS])) for kind in chance.choices([None, *KINDS], k=3)]
        links += [(str(a), str(b)) for a, b in kinds if a or b]
        sides = [
            [Statement(10 * at + side, 10 * at + 5, "drug", pair[side]) for at, pair in enumerate(kinds) if pair[side]]
            for side in (0, 1)
        ]
        posts.append(shared(pk, *sides))
    report, made = measure_statements(posts), sum(kind != "None" for link in links for kind in link)
    assert report.kappa.value == pytest.approx(cohen_kappa_score(*zip(*links, strict=True)))
    assert report.f1.value == pytest.approx(2 * sum(a == b for a, b in links) / made)
    assert report.f1.low < report.f1.value < report.f1.high


def test_the_same_words_with_another_drug_are_another_link():
    [pair] = measure_statements([shared(1, [Statement(0, 4, "a", "benefit")], [Statement(0, 4, "b", "benefit")])]).pairs
    assert (pair.links, pair.f1.value) == (2, 0)


def test_no_statements_give_no_figure():
    assert measure_statements([shared(1, None, [])]) is None
    assert measure_statements([shared(1, [], [])]).f1.undefined == "neither found a statement"
