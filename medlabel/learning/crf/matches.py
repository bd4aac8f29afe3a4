"""The dictionary matcher's results for a whole corpus, as arrays. No match crosses a sentence's end."""

from collections.abc import Collection, Sequence, Set
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.corpus import Corpus, Indexes, indexes
from medlabel.text.dictionary import NUMBER, Dictionaries, Match, Matcher, is_number


class Matches(NamedTuple):
    firsts: Indexes  # tokens
    lengths: Indexes
    terms: Indexes  # positions in the list of terms


def term_matches(corpus: Corpus, terms: Sequence[str]) -> Matches:
    numbers = {term: index for index, term in enumerate(terms)}
    return _matches(corpus, "", frozenset(terms), numbers)


def dictionary_matches(corpus: Corpus, name: str, terms: frozenset[str]) -> Matches:
    """Return one dictionary's matches, without saying which term each is. The corpus remembers them."""

    def find() -> Matches:
        return _matches(corpus, name, terms.union(filter(is_number, corpus.words)) if name == NUMBER else terms, {})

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


def _matches(corpus: Corpus, name: str, terms: frozenset[str], numbers: dict[str, int]) -> Matches:
    """Terms of several words take longest to find and change least, so the corpus remembers where they are."""
    phrases = _phrases(terms)
    found = corpus.memory.recall(f"phrases {name}", phrases.terms, lambda: _phrase_matches(corpus, phrases))
    single = np.flatnonzero(_among(corpus, terms)).astype(np.int32)
    word_terms = indexes(map(numbers.get, corpus.words, repeat(-1)))
    firsts = np.append(single, indexes(match[0] for match in found))
    ends = np.append(single + 1, indexes(match[1] for match in found))
    owners = np.append(word_terms[corpus.word_ids[single]], indexes(numbers.get(match[2], -1) for match in found))
    within = np.flatnonzero(corpus.sentence_ids[firsts] == corpus.sentence_ids[ends - 1])
    within = within[np.argsort(firsts[within], kind="stable")]
    return Matches(firsts[within], (ends - firsts)[within], owners[within])


def _phrase_matches(corpus: Corpus, phrases: Matcher) -> list[Match]:
    """The matcher reads only where a term's first two words can stand."""
    seconds = _among(corpus, {term.split(" ", 2)[1] for term in phrases.terms})
    starts = np.flatnonzero(_among(corpus, phrases.openings) & np.roll(seconds, -1))
    return list(phrases.find(corpus.tokens, starts.tolist())) if len(starts) else []


def _among(corpus: Corpus, words: Set[str]) -> NDArray[np.bool_]:
    """Return for each token whether it is one of the words."""
    known = np.zeros(len(corpus.words), bool)
    known[indexes(map(corpus.vocabulary.__getitem__, corpus.vocabulary.keys() & words))] = True
    return known.take(corpus.word_ids)


@lru_cache(maxsize=64)
def _phrases(terms: frozenset[str]) -> Matcher:
    return Matcher(term for term in terms if " " in term)
