"""The one dictionary matcher, and labelling with dictionaries alone."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from medlabel.text.classes import LABELS, in_order
from medlabel.text.spans import MODEL, Span
from medlabel.text.tokens import tokenise, words

# MetaMap's three groups. They are features for the models and never label anything themselves.
UMLS_GROUPS = ("ORCH_PHSU", "SOSY_DSYN", "UMLS_BPOC")
NUMBER = "CD"  # its dictionary also matches whatever starts with a digit, since no list holds all numbers

Match = tuple[int, int, str]  # the first word, the word after the last, and the term or its dictionary


def normalise(term: str) -> str:
    """Return a term as dictionaries hold it: its folded tokens, one space apart. Doing it twice changes nothing."""
    if term.isascii() and term.replace(" ", "").isalpha():  # most are, and the starter lists have 25,000
        return " ".join(term.lower().split())
    term = term.replace(" 's", "'s")
    return " ".join(words(term, tokenise(term)))


def is_number(word: str) -> bool:
    return word[:1].isdecimal()


class Matcher:
    """Finds normalised terms among folded words."""

    def __init__(self, terms: Iterable[str]) -> None:
        self.terms = frozenset(terms)
        self.openings: set[str] = set()  # the first word of each longer term, its first two words, and so on
        for term in self.terms:
            while (term := term.rpartition(" ")[0]) and term not in self.openings:
                self.openings.add(term)

    def find(self, folded: Sequence[str], starts: Iterable[int] | None = None) -> Iterator[Match]:
        """Yield every match with its term. A caller that knows where one can begin saves time by giving `starts`."""
        terms, openings, count = self.terms, self.openings, len(folded)
        for start in range(count) if starts is None else starts:
            phrase, end = folded[start], start + 1
            while True:
                if phrase in terms:
                    yield start, end, phrase
                if phrase not in openings or end == count:
                    break
                phrase, end = f"{phrase} {folded[end]}", end + 1


@dataclass(frozen=True)
class Dictionaries:
    """Normalised terms under each class or UMLS group."""

    terms: Mapping[str, frozenset[str]]
    # For a term that is both a symptom and a side effect, the class that gold gives it more often.
    preferred: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def labels(self) -> list[str]:
        """The classes that have a dictionary, in the order that breaks ties."""
        return in_order(self.terms.keys() - UMLS_GROUPS)

    @cached_property
    def _matcher(self) -> Matcher:
        return Matcher(frozenset().union(*self.terms.values()))

    def terms_in(self, folded: Sequence[str]) -> dict[str, frozenset[str]]:
        """Return each dictionary's terms that occur among the words."""
        found = {phrase for _, _, phrase in self._matcher.find(folded)}
        return {name: terms & found for name, terms in self.terms.items()}

    def matches(self, folded: Sequence[str]) -> Iterator[Match]:
        """Yield every match with the name of its dictionary."""
        for start, end, phrase in self._matcher.find(folded):
            yield from [(start, end, name) for name, terms in self.terms.items() if phrase in terms]
        if (listed := self.terms.get(NUMBER)) is not None:
            yield from [
                (at, at + 1, NUMBER) for at, word in enumerate(folded) if is_number(word) and word not in listed
            ]

    def label(self, text: str, labels: Collection[str] | None = None) -> list[Span]:
        """Return the spans that the dictionaries of those classes give, by default of all."""
        tokens = tokenise(text)
        chosen = self.label_words(words(text, tokens), labels)
        return [Span(tokens[start][0], tokens[end - 1][1], label, MODEL) for start, end, label in chosen]

    def label_words(self, folded: Sequence[str], labels: Collection[str] | None = None) -> list[Match]:
        """Return the same in order, for a text that has been cut into words."""
        wanted = self.labels if labels is None else labels
        return sorted(self.winners([match for match in self.matches(folded) if match[2] in wanted], folded))

    def winners(self, matches: Iterable[Match], folded: Sequence[str]) -> Iterator[Match]:
        """Settle overlaps: the longest match wins, then an own class, then the one that gold prefers, then the first.

        An own class has no starter terms, so someone has put its term there although a starter list may have it too.
        """
        places = {label: place for place, label in enumerate(self.labels)}

        def rank(match: Match) -> tuple[int, bool, bool, int, int]:
            start, end, label = match
            preferred = self.preferred.get(" ".join(folded[start:end]))
            return start - end, label in LABELS, label != preferred, places[label], start

        taken: set[int] = set()
        for start, end, label in sorted(matches, key=rank):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                yield start, end, label
