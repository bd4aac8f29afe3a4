"""The CRF's features. Each depends only on a type and a slot, so a trained CRF is a few tables."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from annotate.text.dictionary import Dictionaries
from annotate.text.tokens import fold
from training.engine.corpus import Corpus, Indexes, bounds_of, indexes, ranges
from training.engine.matching import dictionary_matches
from training.engine.tables import AFTER, BEFORE

# A set of features names its channels, and the slots from which each is read.
Template = Mapping[str, tuple[int, ...]]

PAPER_FEATURES: Template = {"word": (-1, 0, 1), "listed": (0,), "number": (0,)}
RICH_FEATURES: Template = {"word": (-2, -1, 0, 1, 2), "spelling": (0,), "match": (-1, 0, 1)}


@dataclass(frozen=True)
class Channel:
    """One way of sorting tokens into types, and each type's features."""

    ids: Indexes  # each token's type; type 0 is the sentence's edge
    names: list[str]
    matrix: csr_array  # type × feature


def channel(name: str, corpus: Corpus, dictionaries: Dictionaries) -> Channel:
    if name in ("listed", "match"):
        terms = tuple(sorted(dictionaries.terms.items()))
        return corpus.derived(name, terms, lambda: _dictionaries(corpus, terms, bio=name == "match"))
    return corpus.derived(name, None, lambda: _CHANNELS[name](corpus))


def _channel(ids: Indexes, features: Iterable[list[str]]) -> Channel:
    rows = list(features)
    numbers = {name: index for index, name in enumerate(dict.fromkeys(chain.from_iterable(rows)))}
    columns = indexes(map(numbers.__getitem__, chain.from_iterable(rows)))
    entries = np.ones(len(columns), np.float32), columns, bounds_of(indexes(map(len, rows)))
    return Channel(ids, list(numbers), csr_array(entries, shape=(len(rows), len(numbers))))


def _words(corpus: Corpus) -> Channel:
    return _channel(corpus.word_ids, ([word] for word in corpus.words))


def _numbers(corpus: Corpus) -> Channel:
    from spacy.lang.en.lex_attrs import like_num

    return _channel(indexes(map(like_num, corpus.words))[corpus.word_ids], [[], ["a number"]])


def _spellings(corpus: Corpus) -> Channel:
    return _channel(corpus.form_ids, map(_spelling, corpus.forms))


def _spelling(form: str) -> list[str]:
    word = fold(form)
    shape = re.sub(r"\d+", "9", re.sub(r"[a-z]+", "x", re.sub(r"[A-Z]{2}[A-Z]+", "XX", re.sub("[A-Z]", "X", form))))
    starts = [f"starts {word[:size]}" for size in (3, 4, 5) if len(word) >= size]
    return ["any word", f"shape {shape}", *starts, *(f"ends {word[-size:]}" for size in (2, 3, 4) if len(word) > size)]


def _dictionaries(corpus: Corpus, dictionaries: tuple[tuple[str, frozenset[str]], ...], bio: bool) -> Channel:
    """Tokens are of one type when the same dictionaries hold them in the same way."""
    bits, names = np.zeros(len(corpus), np.int64), []
    for name, terms in dictionaries:
        firsts, lengths, _ = dictionary_matches(corpus, name, terms)
        places = {"starts": firsts, "continues": ranges(firsts + 1, lengths - 1)}
        for verb, tokens in places.items() if bio else [("is in", ranges(firsts, lengths))]:
            bits[tokens] |= 1 << len(names)
            names.append(f"{verb} a {name} term")
    held = np.flatnonzero(bits)
    kinds, inverse = np.unique(bits[held], return_inverse=True)
    ids = np.zeros(len(corpus), np.int32)
    ids[held] = inverse + 1
    return _channel(ids, ([name for bit, name in enumerate(names) if kind >> bit & 1] for kind in [0, *kinds.tolist()]))


_CHANNELS: dict[str, Callable[[Corpus], Channel]] = {
    "word": _words,
    "number": _numbers,
    "spelling": _spellings,
    "bias": lambda corpus: _channel(np.zeros(len(corpus), np.int32), [["any word"]]),
}
CHANNEL_NAMES = frozenset({*_CHANNELS, "listed", "match"})


def describe(name: str, slot: int, feature: str) -> str:
    """Return a feature in a user's words."""
    bags = {0: "", BEFORE: "earlier in the sentence: ", AFTER: "later in the sentence: "}
    where = bags.get(slot, f"{abs(slot)} {'before' if slot < 0 else 'after'}: ")
    return where + ((f"“{feature}”" if feature else "the sentence's edge") if name == "word" else feature)
