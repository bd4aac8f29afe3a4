import pytest

from annotate.models import Suggestion
from annotate.suggestions import refresh_suggestions
from medlabel.learning.selftraining.options import Options
from medlabel.text.digest import digest, is_held_out
from tests import corpus
from training.runs.start import run_now


@pytest.fixture
def add_gold(add_post, no_encoder):
    def add_gold(count, first=0):
        return [
            add_post(text, spans, covers=["SD"], held_out=is_held_out(digest(text)))
            for text, spans in corpus.labelled(count, first)
        ]

    return add_gold


@pytest.fixture
def pool(add_post):
    return [add_post(text) for text in corpus.pool()]


@pytest.fixture
def train(project, no_encoder):
    """Do a run as the command does, and return its job."""
    return lambda **options: run_now(project, Options(**{"rounds": 1, **options}), lambda message: None)


@pytest.fixture
def trained(add_gold, pool, train):
    """A run on twenty posts, which leaves the corpus's learnt words and their sentences waiting."""
    add_gold(20)
    return train()


@pytest.fixture
def tag_spans(project):
    """Return the words and class of each span that is suggested for a post now."""

    def tag_spans(post):
        project.refresh_from_db()
        refresh_suggestions(project, [post.pk], statements=False)
        return [(post.text[s.start : s.end], s.label) for s in Suggestion.objects.get(post=post).spans]

    return tag_spans
