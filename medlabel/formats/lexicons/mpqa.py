"""The MPQA subjectivity lexicon."""

import re
from collections import defaultdict
from collections.abc import Iterator

from medlabel.formats.lexicons.files import Entry, Lexicon

_CLUE = re.compile(r"type=.*\bword1=(\S+).*\bpriorpolarity=(\S+)")
# A word that is "both" or "neutral" says nothing about whether things got better.
_LABELS = {"positive": "P", "weakpos": "P", "strongpos": "P", "negative": "N", "weakneg": "N", "strongneg": "N"}
_PART = re.compile(r"\bpos1=(\S+)")
# The usual part of speech, in patients' posts, of everyday words that have a polarity as another: "to back", "a will".
_GRAMMAR = "grammar"  # the word mostly holds a sentence together, or grades another
_USUAL_PART = {
    word: part
    for part, words in {
        _GRAMMAR: "against although back close deal down especially even extremely far just kind least less like "
        "little long might much nevertheless okay pretty rather really right so sure too very well will would yeah yes",
        "noun": "content game head heart kid light matter mind minister moon object patient plan point prime rest "
        "shake sound spot star state subject tank top trick volume",
        "verb": "allow appear cut drop feel keep lie live mean need open pass press prove run seem start stay try turn",
        "adj": "clear cold fine full hard high large low main major normal real",
    }.items()
    for word in words.split()
}


def recognises(line: str) -> bool:
    return bool(_CLUE.match(line))


def entries(lexicon: Lexicon) -> Iterator[Entry]:
    """A dictionary cannot tell parts of speech apart, so a word counts only if its polarity holds as posts use it."""
    senses: dict[str, set[str]] = defaultdict(set)
    for number, line in lexicon.lines():
        clue = _CLUE.match(line)
        if clue is None:
            raise lexicon.refusal(number, "an MPQA clue, with word1= and priorpolarity=")
        word, part = clue[1].replace("_", " "), _PART.search(line)
        usual = _USUAL_PART.get(word)
        if usual is None or (part and usual != _GRAMMAR and part[1] in (usual, "anypos")):
            senses[word].add(_LABELS.get(clue[2], ""))
    yield from (Entry(word, label) for word, labels in senses.items() if len(labels) == 1 and (label := min(labels)))
