"""The CRF's features. Each depends only on a type and a slot, so a trained CRF is a few tables."""

import re
import string
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from medlabel.learning.crf.chain import Floats
from medlabel.learning.crf.corpus import Corpus, Indexes, bounds_of, indexes, ranges
from medlabel.learning.crf.matches import dictionary_matches
from medlabel.learning.crf.tables import AFTER, BEFORE
from medlabel.text.classes import EFFECTS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.tokens import fold

# A set of features names its channels, and the slots from which each is read.
Template = Mapping[str, tuple[int, ...]]
Lists = tuple[tuple[str, frozenset[str]], ...]

PAPER_FEATURES: Template = {"word": (-1, 0, 1), "listed": (0,), "number": (0,)}
RICH_FEATURES: Template = {
    "word": (-2, -1, 0, 1, 2, BEFORE, AFTER),
    "spelling": (0,),
    "match": (-1, 0, 1, BEFORE, AFTER),
    "beside": (-1, 0, 1),
}
EVERY_WORD = "any word"
_SHAPES = str.maketrans(string.ascii_letters + string.digits, "x" * 26 + "X" * 26 + "9" * 10)


@dataclass(frozen=True)
class Channel:
    """One way of sorting tokens into types, and each type's features."""

    ids: Indexes  # each token's type; type 0 is the sentence's edge
    names: list[str]
    matrix: csr_array | Floats  # type × feature


def channel(name: str, corpus: Corpus, dictionaries: Dictionaries) -> Channel:
    if name in _DICTIONARY_CHANNELS:
        lists = tuple(sorted(dictionaries.terms.items()))
        return corpus.memory.recall(name, lists, lambda: _DICTIONARY_CHANNELS[name](corpus, lists))
    return corpus.memory.recall(name, None, lambda: _TEXT_CHANNELS[name](corpus))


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
    starts = [f"starts {word[:size]}" for size in (3, 4, 5) if len(word) >= size]
    ends = [f"ends {word[-size:]}" for size in (2, 3, 4) if len(word) > size]
    return [EVERY_WORD, _shape(form.translate(_SHAPES)), *starts, *ends]


@lru_cache(maxsize=1024)
def _shape(letters: str) -> str:
    return "shape " + re.sub(r"(?<=x)x|(?<=9)9|(?<=XX)X", "", letters)


def _dictionaries(corpus: Corpus, lists: Lists, bio: bool) -> Channel:
    """Tokens are of one type when the same dictionaries hold them in the same way."""
    ids, types = np.zeros(len(corpus), np.int32), [list[str]()]
    for name, terms in lists:
        firsts, lengths, _ = dictionary_matches(corpus, name, terms)
        long = np.flatnonzero(lengths > 1)
        rest = ranges(firsts[long] + 1, lengths[long] - 1)
        for verb, tokens in [("starts", firsts), ("continues", rest)] if bio else [("is in", np.append(firsts, rest))]:
            # Each type that has some of these tokens splits in two.
            before = ids.take(tokens)
            split = np.bincount(before) > 0
            ids.put(tokens, (np.cumsum(split, dtype=np.int32) + (len(types) - 1)).take(before))
            types += [[*types[kind], f"{verb} a term of {name}"] for kind in np.flatnonzero(split)]
    return _channel(ids, types)


def _neighbours(corpus: Corpus, lists: Lists) -> Channel:
    """The words next to a symptom or side effect, which decide where its span ends."""
    inside = np.zeros(len(corpus), bool)
    for name, terms in lists:
        if name in EFFECTS:
            inside[ranges(*dictionary_matches(corpus, name, terms)[:2])] = True
    follows, precedes = np.roll(inside, 1), np.roll(inside, -1)
    follows[corpus.bounds[:-1]] = precedes[corpus.bounds[1:] - 1] = False
    sides = (follows + 2 * precedes.astype(np.int32)) * ~inside

    def features(kind: int) -> list[str]:
        word = corpus.words[kind // 4]
        return [f"“{word}” {side} a listed effect" for bit, side in ((1, "follows"), (2, "precedes")) if kind & bit]

    marked, ids = np.flatnonzero(sides), np.zeros(len(corpus), np.int32)
    kinds, numbers = np.unique(4 * corpus.word_ids[marked] + sides[marked], return_inverse=True)
    ids[marked] = numbers + 1
    return _channel(ids, [[], *map(features, kinds.tolist())])


_TEXT_CHANNELS: dict[str, Callable[[Corpus], Channel]] = {
    "word": _words,
    "number": _numbers,
    "spelling": _spellings,
    "bias": lambda corpus: _channel(np.zeros(len(corpus), np.int32), [[EVERY_WORD]]),
}
_DICTIONARY_CHANNELS: dict[str, Callable[[Corpus, Lists], Channel]] = {
    "listed": partial(_dictionaries, bio=False),
    "match": partial(_dictionaries, bio=True),
    "beside": _neighbours,
}
CHANNEL_NAMES = frozenset({*_TEXT_CHANNELS, *_DICTIONARY_CHANNELS})


def describe(name: str, slot: int, feature: str) -> str:
    """Return a feature in a user's words."""
    bags = {0: "", BEFORE: "earlier in the sentence: ", AFTER: "later in the sentence: "}
    where = bags.get(slot, f"{abs(slot)} {'before' if slot < 0 else 'after'}: ")
    return where + ((f"“{feature}”" if feature else "the sentence's edge") if name == "word" else feature)
