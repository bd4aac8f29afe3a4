import pytest

from medlabel.learning.selftraining.settings import Data
from medlabel.learning.tagger import Example
from medlabel.text.dictionary import Dictionaries
from tests import corpus


@pytest.fixture
def data():
    """Thirty posts that cover SD, and a pool with three side effects that they lack."""
    gold = [Example(text, tuple(spans), frozenset({"SD"})) for text, spans in corpus.labelled(30)]
    return Data(gold, dict(enumerate(corpus.pool(), start=100)), Dictionaries({"D": frozenset({"pills"})}))
