"""Telling a misspelling from another word, for drugs' names and for the words of complaints."""

import gzip
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import cache, lru_cache
from importlib import resources

# Letters that people write for one another, since they sound alike.
_SOUNDS = str.maketrans("aeiouyzxkq", "aaaaaasscc")
_SHORTEST = 5


class Speller:
    """Corrects a word that is neither English nor in the known phrases, if one of their words is nearly the same."""

    def __init__(self, phrases: Iterable[str]) -> None:
        self._known = Counter(word for phrase in phrases for word in phrase.split() if word.isalpha())
        self._by_sound = by_first_sound(word for word, _ in self._known.most_common())

    def respelt(self, phrase: str) -> str:
        return " ".join(map(self._word, phrase.split()))

    def _word(self, word: str) -> str:
        if word in self._known or len(word) < _SHORTEST or not word.isalpha() or is_english(word):
            return word
        near = within(word, self._by_sound.get(sound(word[0]), []), slips=2)
        alike = [match for match, _ in near if sound(match) == sound(word)]
        return next(iter(alike or [match for match, slips in near if slips == 1]), word)


def within(word: str, others: Collection[str], slips: int) -> list[tuple[str, int]]:
    """Return the others that so many slips of one letter could turn into the word, the nearest first."""
    from rapidfuzz import distance, process

    near = process.extract(word, others, scorer=distance.OSA.distance, score_cutoff=slips, limit=None)
    return [(match, int(made)) for match, made, _ in near]


def by_first_sound(words: Iterable[str]) -> dict[str, list[str]]:
    """People seldom get a word's first sound wrong."""
    groups: dict[str, list[str]] = {}
    for word in words:
        groups.setdefault(sound(word[0]), []).append(word)
    return groups


def sound(word: str) -> str:
    """Vowels are all alike, and neither a doubled letter nor a last “e” is heard."""
    return re.sub(r"(.)\1+", r"\1", re.sub("(?<=.)e$", "", word).replace("ph", "f").translate(_SOUNDS))


@lru_cache(maxsize=1 << 14)
def is_english(word: str) -> bool:
    return f'"{word}"'.encode(errors="replace") in _english_words()


@cache
def _english_words() -> bytes:
    """Return pyspellchecker's dictionary as its JSON text. Parsed, it would take several times the memory."""
    return gzip.decompress((resources.files("spellchecker") / "resources" / "en.json.gz").read_bytes())
