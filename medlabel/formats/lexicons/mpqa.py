"""The MPQA subjectivity lexicon."""

import re
from collections.abc import Iterator

from medlabel.formats.lexicons.files import Entry, Lexicon

_CLUE = re.compile(r"type=.*\bword1=(\S+).*\bpriorpolarity=(\S+)")
# A word that is "both" or "neutral" says nothing about whether things got better.
_LABELS = {"positive": "P", "weakpos": "P", "strongpos": "P", "negative": "N", "weakneg": "N", "strongneg": "N"}


def recognises(line: str) -> bool:
    return bool(_CLUE.match(line))


def entries(lexicon: Lexicon) -> Iterator[Entry]:
    for number, line in lexicon.lines():
        clue = _CLUE.match(line)
        if clue is None:
            raise lexicon.refusal(number, "an MPQA clue, with word1= and priorpolarity=")
        if label := _LABELS.get(clue[2]):
            yield Entry(clue[1].replace("_", " "), label)
