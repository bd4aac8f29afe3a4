"""Floors a little under today's scores on the demo's model-labelled posts, so that a loss of accuracy fails a test."""

from dataclasses import replace

import pytest

from medlabel.learning.crf.fit import adjusted
from medlabel.learning.selftraining.rounds import run_round
from medlabel.learning.selftraining.settings import Data, RoundState, Settings, settings_for
from medlabel.learning.selftraining.train import Workspace, train, train_base
from medlabel.site.demo.posts import demo_posts
from medlabel.statistics.scores import score
from medlabel.text.classes import EFFECTS
from medlabel.text.gold import Example
from medlabel.text.starter import starter_dictionaries

GOLD = [
    Example(
        post.text, tuple(span for span in next(iter(post.spans.values())) if span.label in EFFECTS), frozenset(EFFECTS)
    )
    for post in demo_posts()
    if post.spans
]
FEW, HIDDEN, TEST = GOLD[:10], GOLD[10:-30], GOLD[-30:]
DATA = Data(FEW, dict(enumerate(post.text for post in HIDDEN)), starter_dictionaries())


def f1(model, posts=TEST):
    return score(posts, model.tag([post.text for post in posts])).micro().f1


def test_the_crf_keeps_its_accuracy():
    assert f1(train_base(replace(DATA, gold=FEW + HIDDEN), Settings())) > 0.92


def test_the_taught_crf_keeps_its_accuracy(encoder):
    assert f1(train(DATA, Settings(), Workspace(), taught_tokens=5000).model) > 0.84


def test_adjusting_to_the_last_posts_learns_them_and_loses_nothing_elsewhere():
    model, last = train_base(DATA, Settings()), HIDDEN[:20]
    new = adjusted(model, FEW + last)
    assert f1(new, last) > f1(model, last) + 0.05
    assert f1(new) > f1(model)


@pytest.mark.usefixtures("no_encoder")
def test_review_decisions_raise_accuracy():
    reviewed = []
    for sentence in run_round(DATA, settings_for(rounds=1), RoundState(), Workspace())[1].flagged[:25]:
        key, start, end = sentence.place
        inside = (span for span in HIDDEN[key].spans if start <= span.start and span.end <= end)
        spans = tuple(replace(span, start=span.start - start, end=span.end - start) for span in inside)
        reviewed.append(Example(HIDDEN[key].text[start:end], spans, frozenset(EFFECTS)))
    assert f1(train_base(replace(DATA, reviewed=reviewed), Settings())) > f1(train_base(DATA, Settings())) + 0.07
