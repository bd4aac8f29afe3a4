"""How a vocabulary of medical names inherits the starter concepts' lay phrases."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

from medlabel.text.vocabulary import Sense, Vocabulary, Votes, phrase_of_name, starter_senses, starter_vocabulary

_CODED_CORPUS = 50  # so many concepts on imported spans come before the starter's, as a vocabulary would
_REPEATS_IN_EXAMPLES = 0.3  # the share of a table's rows that repeat another
_FILLERS = frozenset({"of", "the", "my", "nos", "s"})
_BRITISH = re.compile(r"[ao](?=e\w)|(?<=\w\wo)u(?=r(?:$|a|e))")  # diarrhoea, anaemia, behaviour


@dataclass(frozen=True)
class Inheritance:
    heirs: dict[str, str]  # the vocabulary's code for each starter concept that it has
    phrases: dict[str, str]  # its code for each lay phrase that it lacks


def wording(phrase: str) -> str:
    """Return what “Weight increased” and “increased weight”, or “diarrhoea” and “Diarrhea NOS”, have in common."""
    return " ".join(sorted(_plain(word) for word in re.findall(r"[^\W_]+", phrase.lower()) if word not in _FILLERS))


def inheritance(vocabulary: Vocabulary, whole: bool = True) -> Inheritance:
    """Match the starter's concepts and lay phrases to the vocabulary's codes. Its own names and synonyms come first.

    `whole` is false for a few concepts that only add to the starter's. Each of those is matched by its name alone.
    """
    own = {phrase for phrase, _ in vocabulary.votes}
    codes = {wording(phrase): code for (phrase, code), _ in reversed(vocabulary.votes.most_common())}
    for code, name in sorted(vocabulary.names.items(), reverse=True):
        own.add(phrase := phrase_of_name(name))
        codes[wording(phrase)] = code
    heirs: dict[str, str] = {}
    phrases: dict[str, str] = {}
    for sense in starter_senses():
        heir = _heir(sense, codes, whole) or heirs.get(sense.code)
        if heir and not sense.narrower:
            heirs[sense.code] = heir
        found = ((phrase, codes.get(wording(phrase), heir)) for phrase in sense.phrases if phrase not in own)
        phrases |= {phrase: code for phrase, code in found if code}
    return Inheritance(heirs, phrases)


def coder_phrases(imported: Vocabulary, extra: Mapping[str, str], people: Votes) -> tuple[Votes, dict[str, str]]:
    """Return a coder's votes and its inherited lay phrases.

    `extra` names the concepts that came on imported spans, and `people` holds the codes that people gave. Without an
    imported vocabulary the starter's concepts all stay in use, but for those that an extra one stands for.
    """
    names = {**extra, **imported.names}
    # A name has one vote, and no second where a synonym already gives it.
    votes = (imported.votes | Counter((phrase_of_name(name), code) for code, name in names.items())) + people
    if imported.names:
        # A table of coded examples shows how its own coders map lay phrases, which ours would only contradict.
        examples = len(imported.votes) < (1 - _REPEATS_IN_EXAMPLES) * imported.votes.total()
        lacking = {phrase: "" for phrase, _ in starter_vocabulary().votes}
        return votes, {} if examples else lacking | inheritance(imported).phrases
    corpus = len(extra) >= _CODED_CORPUS
    found = inheritance(Vocabulary(names, votes if corpus else Counter()), whole=corpus)
    starter = {phrase: found.heirs.get(code, code) for phrase, code in starter_vocabulary().votes} | found.phrases
    if corpus:
        return votes, {phrase: code for phrase, code in starter.items() if code not in names}
    coded = {phrase for phrase, _ in votes}
    return votes + Counter(pair for pair in starter.items() if pair[0] not in coded), {}


def _heir(sense: Sense, codes: dict[str, str], whole: bool) -> str | None:
    """Return the concept that has one of the sense's names, or else the one that has most of its phrases."""
    names = sense.names if whole else sense.names[:1] if sense.narrower else (sense.names[0], sense.names[-1])
    named = next(filter(None, (codes.get(wording(name)) for name in names)), None)
    if named or not whole:
        return named
    sharing = Counter(filter(None, (codes.get(wording(phrase)) for phrase in sense.phrases)))
    return max(sharing, key=sharing.__getitem__) if sharing else None


@lru_cache(maxsize=1 << 15)
def _plain(word: str) -> str:
    """Return the word in the singular and in American spelling."""
    word = word.removesuffix("s") if len(word) > 3 else word
    return _BRITISH.sub("", word).replace("isation", "ization").replace("ised", "ized")
