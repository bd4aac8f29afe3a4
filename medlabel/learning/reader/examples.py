"""What a reader reads, and what it learns from. This module loads no heavy library."""

from collections.abc import Sequence
from dataclasses import dataclass

from medlabel.text.gold import Labelled
from medlabel.text.statements import Check, Statement

READERS = ("default", "neural")


@dataclass(frozen=True)
class Passage:
    """A post with all that helps to read it."""

    text: str
    drug: str = ""  # its drug column
    parent: str = ""  # the text of the post that it replies to
    gold: Labelled | None = None  # a person's spans, which bind the reader


@dataclass(frozen=True)
class ReaderExample:
    passage: Passage
    statements: Sequence[Statement] | None = None  # all that the post says, or None if that is not known
    checks: Sequence[Check] = ()
    by_model: bool = False  # a language model gave the statements
