"""Step 3 of a round: the words and phrases that the model keeps giving one class."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from medlabel.learning.crf.matches import term_matches
from medlabel.learning.crf.tags import runs_of
from medlabel.learning.selftraining.settings import LearntTerm, Settings
from medlabel.learning.selftraining.tagged_pool import TaggedPool
from medlabel.text.classes import EFFECTS, LABELS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.tokens import token_range, tokenise, words

ALPHA = 0.5
_Z = 1.96
_LONGEST_PHRASE = 4
_CONTEXTS = 5
# The larger the pool, the more of its rare phrases pass the bound by chance, and the less each is worth a decision.
_TOKENS_A_USE, _ENOUGH_USES = 100_000, 10
# A phrase that the model itself often leaves unmarked, or takes for the other kind of effect, depends on its context.
_LEAST_SHARE = 0.8
_USUALLY = 3  # times as often inside a span as before it
_FEELING = frozenset({"feel", "feels", "felt", "feeling"})
# A phrase that ends in one of these was cut short, as *ringing in* is. *Throwing up* and *passing out* are whole.
_DANGLING = frozenset({"an", "and", "at", "for", "from", "in", "my", "of", "or", "the", "to", "with"})


def wald(hits: NDArray, counts: NDArray) -> NDArray:
    share = hits / counts
    return share - _Z * np.sqrt(share * (1 - share) / counts)


def wilson(hits: NDArray, counts: NDArray) -> NDArray:
    return (hits + _Z**2 / 2 - _Z * np.sqrt(hits * (counts - hits) / counts + _Z**2 / 4)) / (counts + _Z**2)


def learn_terms(
    pool: TaggedPool, dictionaries: Dictionaries, settings: Settings, gold: Sequence[Example] = ()
) -> list[LearntTerm]:
    """Return the new terms whose lower bound passes α, the most useful first and as yet without contexts."""
    from spacy.lang.en.stop_words import STOP_WORDS

    names, votes = _phrase_votes(pool) if settings.phrases else _word_votes(pool)
    counts, hits, winners = votes.sum(axis=1), votes.max(axis=1), votes.argmax(axis=1)
    bounds = (wilson if settings.wilson else wald)(hits, counts.clip(1))
    fewest, terms = min(len(pool.corpus) // _TOKENS_A_USE, _ENOUGH_USES) if settings.phrases else 0, []
    idle = _idle_prefixes(gold, dictionaries)
    for index in np.flatnonzero((bounds > ALPHA) & (winners > 0) & (counts >= fewest)).tolist():
        term, label, count = names[index], pool.labels[winners[index] - 1], int(counts[index])
        # Where the model and a dictionary disagree between SYM and SD, the model is right only half the time.
        rivals = (EFFECTS if label in EFFECTS else [label]) if settings.phrases else dictionaries.terms
        lists = [dictionaries.terms.get(name, ()) for name in rivals]
        wanted = label in EFFECTS or label not in LABELS or (settings.phrases and label == "D")
        meaningful = any(word not in STOP_WORDS and word[0].isalpha() for word in term.split(" "))
        new = not any(term in listed for listed in lists) and not _is_effect_after(idle, term, dictionaries)
        steady = not settings.phrases or hits[index] >= _LEAST_SHARE * count
        if wanted and meaningful and new and steady:
            bound = float(bounds[index])
            terms.append(LearntTerm(term, label, count, int(hits[index]) / count, bound, count * bound, ()))
    return sorted(terms, key=lambda term: (-term.usefulness, term.term))


def with_contexts(pool: TaggedPool, terms: Sequence[LearntTerm]) -> tuple[LearntTerm, ...]:
    """Add uses from all over the pool, however the model tagged them."""
    firsts, lengths, owners = term_matches(pool.corpus, [term.term for term in terms])
    order = np.argsort(owners, kind="stable")
    groups = np.split(order, np.searchsorted(owners[order], np.arange(1, len(terms))))
    spread = [group[:: max(len(group) // _CONTEXTS, 1)][:_CONTEXTS] for group in groups]
    places = [tuple(pool.places(firsts[uses], firsts[uses] + lengths[uses])) for uses in spread]
    return tuple(replace(term, contexts=own) for term, own in zip(terms, places, strict=False))


def _idle_prefixes(gold: Sequence[Example], dictionaries: Dictionaries) -> frozenset[str]:
    """Return the words that make no new term of a listed effect.

    *No nausea* denies one. *Severe nausea* is a term only where the annotators usually take such a word into the span.
    """
    grading, inside, before = _FEELING.union(dictionaries.terms.get("INT", ())), 0, 0
    for post in gold:
        tokens = tokenise(post.text)
        folded = ["", *words(post.text, tokens), ""]
        for first in (token_range(tokens, span).start for span in post.spans if span.label in EFFECTS):
            inside, before = inside + (folded[first + 1] in grading), before + (folded[first] in grading)
    denials = dictionaries.terms.get("NG", frozenset())
    return denials if inside > _USUALLY * before else denials | grading


def _is_effect_after(prefixes: frozenset[str], term: str, dictionaries: Dictionaries) -> bool:
    first, _, rest = term.partition(" ")
    listed = any(rest in dictionaries.terms.get(name, ()) for name in EFFECTS)
    return first in prefixes and (listed or _is_effect_after(prefixes, rest, dictionaries))


def _word_votes(pool: TaggedPool) -> tuple[Sequence[str], NDArray]:
    return pool.corpus.words, _votes(pool.corpus.word_ids, pool.classes, pool.corpus.words, pool)


def _phrase_votes(pool: TaggedPool) -> tuple[Sequence[str], NDArray]:
    """A use votes for a class only where the phrase is a whole span: *gain* alone is no term."""
    runs = [
        (first, end) for first, end, _ in runs_of(pool.corpus, pool.path, pool.labels) if end - first <= _LONGEST_PHRASE
    ]
    seen = Counter(pool.corpus.phrase(*run) for run in runs)
    phrases = [phrase for phrase, count in seen.items() if count > 1 and phrase.rpartition(" ")[2] not in _DANGLING]
    span_lengths = np.zeros(len(pool.corpus), np.int32)
    span_lengths[[first for first, _ in runs]] = [end - first for first, end in runs]
    uses = term_matches(pool.corpus, phrases)
    classes = np.where(span_lengths[uses.firsts] == uses.lengths, pool.classes[uses.firsts], 0)
    return phrases, _votes(uses.terms, classes, phrases, pool)


def _votes(owners: NDArray, classes: NDArray, names: Collection[str], pool: TaggedPool) -> NDArray:
    """Return term × class, with O first."""
    width = len(pool.labels) + 1
    return np.bincount(owners * width + classes, minlength=len(names) * width).reshape(-1, width)
