import pytest

from annotate.text.dictionary import Dictionaries
from annotate.text.spans import from_rows
from tests import corpus
from training.engine.rounds import Data
from training.engine.tagger import Example


@pytest.fixture
def data():
    """Thirty posts that cover SD, and a pool with three side effects that they lack."""
    gold = [Example(text, tuple(from_rows(spans)), frozenset({"SD"})) for text, spans in corpus.labelled(30)]
    return Data(gold, dict(enumerate(corpus.pool(), start=100)), Dictionaries({"D": frozenset({"pills"})}))
