"""A vocabulary as plain values, and the starter one."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from medlabel.errors import UserError
from medlabel.text.dictionary import normalise
from medlabel.text.starter import expand

MAX_SYNONYMS = 500_000
MAX_PHRASE_LENGTH = 200
MAX_CODE_LENGTH = 64
STARTER_PREFIX = "ml:"

# SNOMED CT and the UMLS add to a name what nobody writes: "Nausea (finding)".
_QUALIFIER = re.compile(r"\s*\([a-z/ ]+\)$")

Votes = Counter[tuple[str, str]]  # how often each phrase was given each code


@lru_cache(maxsize=1 << 14)
def phrase_of(words: str) -> str:
    """Return the spelling under which a mention is coded."""
    return normalise(words[:MAX_PHRASE_LENGTH])[:MAX_PHRASE_LENGTH]


def phrase_of_name(name: str) -> str:
    return phrase_of(_QUALIFIER.sub("", name) or name)


@dataclass
class Vocabulary:
    names: dict[str, str] = field(default_factory=dict)  # by code; empty where the source gave none
    votes: Votes = field(default_factory=Counter)
    organs: dict[str, str] = field(default_factory=dict)  # by code
    parents: dict[str, str] = field(default_factory=dict)  # the preferred term of each lowest-level term, by code
    listed: dict[str, set[str]] = field(default_factory=dict)  # the effects that SIDER lists, by its drug id
    drugs: dict[str, str] = field(default_factory=dict)  # the names of SIDER's drug ids

    def add(self, code: str, name: str = "", synonym: str = "") -> None:
        """Add a concept if it is new, and one vote for the synonym."""
        if not self.names.get(code):
            self.names[code] = name[:MAX_PHRASE_LENGTH]
        if phrase := phrase_of(synonym):
            self.votes[phrase, code] += 1
        if max(len(self.votes), len(self.names)) > MAX_SYNONYMS:
            raise UserError(f"The vocabulary holds more than the limit of {MAX_SYNONYMS:,} names. Import a part of it.")


@cache
def starter_vocabulary() -> Vocabulary:
    vocabulary, organ = Vocabulary(), ""
    for line in (
        Path(__file__).with_name("starter_lists").joinpath("concepts.txt").read_text(encoding="utf-8").splitlines()
    ):
        if line.startswith("="):
            organ = line.removeprefix("= ")
        elif line and not line.startswith("#"):
            name, synonyms = line.split(":")
            code = STARTER_PREFIX + re.sub(r"\W+", "-", name.lower().replace("'", ""))
            vocabulary.names[code], vocabulary.organs[code] = name, organ
            vocabulary.votes.update((phrase, code) for phrase in {phrase_of(name), *expand(synonyms)} if phrase)
    return vocabulary
