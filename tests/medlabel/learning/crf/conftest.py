import pytest

from medlabel.learning.selftraining.settings import Data
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import Span
from tests import corpus


@pytest.fixture
def data():
    """Thirty posts that cover SD, and a pool with three side effects that they lack."""
    gold = [
        Example(text, tuple(Span(*span) for span in spans), frozenset({"SD"})) for text, spans in corpus.labelled(30)
    ]
    return Data(gold, dict(enumerate(corpus.pool(), start=100)), Dictionaries({"D": frozenset({"pills"})}))
