"""A vocabulary as plain values, and the starter one."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache

from medlabel.errors import UserError
from medlabel.text.dictionary import normalise
from medlabel.text.starter import expand, list_lines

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


@dataclass(frozen=True)
class Sense:
    """A starter concept, or a narrower sense that another vocabulary may keep apart from it."""

    code: str
    names: tuple[str, ...]  # medical, the best first; a concept's own sense ends with its everyday name
    phrases: tuple[str, ...]
    narrower: bool


def starter_vocabulary() -> Vocabulary:
    return _starter()[0]


def starter_senses() -> list[Sense]:
    """Each concept's own sense comes before its narrower ones. No phrase is in two."""
    return _starter()[1]


@cache
def _starter() -> tuple[Vocabulary, list[Sense]]:
    vocabulary, senses, organ, code = Vocabulary(), list[Sense](), "", ""
    short_forms: dict[str, str] = {}
    for line in list_lines("concepts"):
        heading, _, terms = line.partition(":")
        name, _, medical = heading.partition(" = ")
        if line.startswith("="):
            organ = line.removeprefix("= ")
        elif line.startswith("@"):
            short_forms[name] = medical
        else:
            if not (narrower := line.startswith("- ")):
                code = STARTER_PREFIX + re.sub(r"\W+", "-", name.lower().replace("'", ""))
                vocabulary.names[code], vocabulary.organs[code] = name, organ
            names = name[2:].split(" | ") if narrower else [*medical.split(" | "), name]
            phrases = expand(re.sub(r"@\w+", lambda form: short_forms[form[0]], terms))
            senses.append(Sense(code, tuple(names), tuple(filter(None, phrases)), narrower))
    senses = _with_each_phrase_once(senses)
    vocabulary.votes.update((phrase, sense.code) for sense in senses for phrase in sense.phrases)
    return vocabulary, senses


def _with_each_phrase_once(senses: list[Sense]) -> list[Sense]:
    """Names are phrases too. Of several claims an everyday name wins, then a narrower sense's, then a concept's."""
    numbered = sorted(enumerate(senses), key=lambda entry: not entry[1].narrower)
    owners = {phrase_of(sense.names[-1]): at for at, sense in numbered if not sense.narrower}
    claims = [(phrase, at) for at, sense in numbered for phrase in sense.phrases]
    claims += [(phrase_of(sense.names[0]), at) for at, sense in numbered[::-1]]
    claims += [(phrase_of(name), at) for at, sense in numbered[::-1] for name in sense.names[1:]]
    for phrase, at in claims:
        owners.setdefault(phrase, at)
    own: list[list[str]] = [[] for _ in senses]
    for phrase, at in owners.items():
        own[at].append(phrase)
    return [replace(sense, phrases=tuple(phrases)) for sense, phrases in zip(senses, own, strict=True)]
