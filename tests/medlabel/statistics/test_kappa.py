import random

import pytest
from sklearn.metrics import cohen_kappa_score, confusion_matrix

from medlabel.statistics.agreement_counts import SharedPost
from medlabel.statistics.kappa import measure
from medlabel.text.classes import LABELS, merge_effects
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span


def post(covers=None, gold=None, **tags):
    """Make a post of one-letter words from each annotator's class for each word."""

    def labelled(row, name=""):
        spans = [Span(2 * at, 2 * at + 1, tag) for at, tag in enumerate(row) if tag != "O"]
        return Labelled(spans, (covers or {}).get(name, LABELS))

    text = " ".join("w" * len(next(iter(tags.values()))))
    return SharedPost(
        1, "key", text, {name: labelled(row, name) for name, row in tags.items()}, gold and labelled(gold)
    )


@pytest.mark.parametrize("seed", range(5))
def test_every_kappa_equals_scikit_learns(seed):
    draw = random.Random(seed)
    classes = ["O", "O", "O", "D", "SD", "SYM"]
    firsts = [draw.choices(classes, k=draw.randint(5, 40)) for _ in range(12)]
    seconds = [[tag if draw.random() < 0.7 else draw.choice(classes) for tag in row] for row in firsts]
    report = measure([post(a=a, b=b) for a, b in zip(firsts, seconds, strict=True)])
    a, b = ([tag for row in rows for tag in row] for rows in (firsts, seconds))

    def kappa(view):
        return pytest.approx(cohen_kappa_score([view(tag) for tag in a], [view(tag) for tag in b]))

    by_class = {row.label: row.kappa.value for row in report.classes}
    assert report.pairs[0].kappa.value == report.mean.value == kappa(str)
    assert report.merged.value == kappa(merge_effects)
    assert by_class["D"] == kappa(lambda tag: tag == "D")
    assert by_class["SYM+SD"] == kappa(lambda tag: tag in ("SD", "SYM"))
    assert report.confusion == confusion_matrix(a, b, labels=report.labels).tolist()
    assert report.mean.low < report.mean.value < report.mean.high


def test_kappa_is_undefined_when_both_mark_nothing():
    report = measure([post(a="OO", b="OO")])
    assert (report.mean.value, report.span_f1) == (None, None)
    assert "chance" in report.pairs[0].kappa.undefined


def test_a_class_that_one_side_does_not_cover_stays_out():
    report = measure([post(a=["SD", "O", "O"], b=["SD", "D", "O"], covers={"a": ["SD"]})])
    assert (report.mean.value, report.span_f1, report.disagreements) == (1, 1, [])


def test_span_f1_merges_symptom_and_side_effect_only_in_their_row():
    report = measure([post(a=["SD", "D", "O"], b=["SYM", "D", "O"])])
    assert (report.span_f1, report.classes[-1].span_f1) == (0.5, 1)


def test_alpha_matches_krippendorffs_worked_example():
    """Four observers and missing values, from "Computing Krippendorff's Alpha-Reliability": 0.743."""
    rows = {"a": "123321412   ", "b": "1233224125 3", "c": " 3332342251 ", "d": "12332441251 "}
    units = [{name: [LABELS[int(row[at])]] for name, row in rows.items() if row[at] != " "} for at in range(12)]
    assert measure([post(**unit) for unit in units]).alpha.value == pytest.approx(0.743, abs=5e-4)


def test_each_annotator_is_scored_against_gold():
    report = measure([post(a=["SD", "O"], b=["O", "O"], gold=["SD", "O"])])
    assert [(row.annotators[0], row.kappa.value) for row in report.against_gold] == [("a", 1), ("b", 0)]


def test_a_crowds_mean_has_the_interval_of_a_mean_of_independent_posts():
    # Each pair meets once, and its κ is 1 or −1, so the mean of 100 has a standard error of 0.1.
    rash, itch = (Labelled([Span(at, at + 4, "SD")], ["SD"]) for at in (0, 5))
    posts = [SharedPost(n, "", "rash itch", {f"a{n}": rash, f"b{n}": rash if n % 2 else itch}) for n in range(100)]
    mean = measure(posts).mean
    assert (mean.value, mean.high - mean.low) == pytest.approx((0, 2 * 1.96 * 0.1), abs=0.04)
