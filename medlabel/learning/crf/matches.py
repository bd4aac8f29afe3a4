"""The dictionary matcher's results for a whole corpus, as arrays. No match crosses a sentence's end."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.corpus import Corpus, Indexes, indexes
from medlabel.text.dictionary import NUMBER, Dictionaries, Match, Matcher, is_number

_TERM, _OPENS, _FOLLOWS = 1, 2, 4  # a word is a term itself, the first of one, or the second


class Matches(NamedTuple):
    firsts: Indexes  # tokens
    lengths: Indexes
    terms: Indexes  # positions in the list of terms


def term_matches(corpus: Corpus, terms: Sequence[str]) -> Matches:
    numbers = {term: index for index, term in enumerate(terms)}
    return _matches(corpus, Matcher(terms), numbers)


def dictionary_matches(corpus: Corpus, name: str, terms: frozenset[str]) -> Matches:
    """Return one dictionary's matches, without saying which term each is. The corpus remembers them."""

    def find() -> Matches:
        matcher = Matcher(terms.union(filter(is_number, corpus.words))) if name == NUMBER else _matcher(terms)
        return _matches(corpus, matcher, {})

    return corpus.memory.recall(f"matches {name}", terms, find)


def dictionary_labels(
    corpus: Corpus, dictionaries: Dictionaries, wanted: Collection[str], free: NDArray
) -> list[Match]:
    """Label the free tokens as `Dictionaries.label` labels a text."""
    taken_before = np.append(0, np.cumsum(~free))
    matches: list[Match] = []
    for label in wanted:
        firsts, lengths, _ = dictionary_matches(corpus, label, dictionaries.terms[label])
        clear = taken_before[firsts] == taken_before[firsts + lengths]
        matches += zip(firsts[clear].tolist(), (firsts + lengths)[clear].tolist(), repeat(label))
    return list(dictionaries.winners(matches, corpus.tokens))


def _matches(corpus: Corpus, matcher: Matcher, numbers: dict[str, int]) -> Matches:
    """The matcher reads on only where a term of several words can begin. Elsewhere the word alone decides."""
    followers = {word for term in matcher.terms if " " in term for word in term.split(" ", 2)[1:2]}
    roles = np.zeros(len(corpus.words), np.uint8)
    for role, known in ((_TERM, matcher.terms), (_OPENS, matcher.openings), (_FOLLOWS, followers)):
        roles[indexes(map(corpus.vocabulary.__getitem__, corpus.vocabulary.keys() & known))] |= role
    roles = roles.take(corpus.word_ids)
    longer = (roles & _OPENS > 0) & (np.roll(roles, -1) & _FOLLOWS > 0)
    found = list(matcher.find(corpus.tokens, np.flatnonzero(longer).tolist()))
    single = np.flatnonzero((roles & _TERM > 0) & ~longer).astype(np.int32)
    word_terms = indexes(map(numbers.get, corpus.words, repeat(-1)))
    firsts = np.append(single, indexes(match[0] for match in found))
    ends = np.append(single + 1, indexes(match[1] for match in found))
    terms = np.append(word_terms[corpus.word_ids[single]], indexes(numbers.get(match[2], -1) for match in found))
    within = np.flatnonzero(corpus.sentence_ids[firsts] == corpus.sentence_ids[ends - 1])
    within = within[np.argsort(firsts[within], kind="stable")]
    return Matches(firsts[within], (ends - firsts)[within], terms[within])


@lru_cache(maxsize=64)
def _matcher(terms: frozenset[str]) -> Matcher:
    return Matcher(terms)
