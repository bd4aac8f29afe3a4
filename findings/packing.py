"""The byte layout of a post's reading. The job writes it with `struct`, and NumPy reads it as it is."""

from enum import IntEnum, StrEnum
from struct import Struct


class Role(StrEnum):
    """What a name names."""

    DRUG = "drug"
    CONCEPT = "concept"
    WORDS = "words"  # an effect that has no concept
    DOSE = "dose"
    SOURCE = "source"
    MODEL = "model"


class Labeller(IntEnum):
    """Where a post's symptoms and side effects, or one span, came from."""

    GOLD = 0
    MODEL = 1
    DICTIONARY = 2


# `text` and `author` are the first post with the same text or author, `day` is an ordinal, and 0 stands for none.
HEAD_FIELDS = {
    "post": "i",
    "text": "i",
    "author": "i",
    "day": "i",
    "source": "i",
    "model": "i",
    "labeller": "B",
    "count": "i",
}
STATEMENT_FIELDS = {
    **{"kind": "B", "labeller": "B", "strength": "B", "drug": "i", "effect": "i", "dose": "i"},
    **dict.fromkeys(("start", "end", "timing_start", "timing_end"), "H"),  # a post has at most 50,000 characters
}
HEAD = Struct("<" + "".join(HEAD_FIELDS.values()))
STATEMENT = Struct("<" + "".join(STATEMENT_FIELDS.values()))
