"""Finding dictionary terms in text, and labelling with dictionaries alone."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from medlabel.text.classes import in_order
from medlabel.text.spans import MODEL, Span
from medlabel.text.tokens import tokenise, words

# MetaMap's three groups. They are features for the models and never label anything themselves.
UMLS_GROUPS = ("ORCH_PHSU", "SOSY_DSYN", "UMLS_BPOC")


def normalise(term: str) -> str:
    """Return a term as dictionaries hold it: its folded tokens, one space apart. Doing it twice changes nothing."""
    term = term.replace(" 's", "'s")
    return " ".join(words(term, tokenise(term)))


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
    def _longest(self) -> dict[str, int]:
        """The most words in a term that starts with each word."""
        longest: dict[str, int] = {}
        for terms in self.terms.values():
            for term in terms:
                first, length = term.partition(" ")[0], term.count(" ") + 1
                if length > longest.get(first, 0):
                    longest[first] = length
        return longest

    def matches(self, folded: Sequence[str]) -> Iterator[tuple[int, int, str]]:
        """Yield the first word, the word after the last and the dictionary of every match."""
        for start, word in enumerate(folded):
            if word[0].isdecimal() and "CD" in self.terms and word not in self.terms["CD"]:  # no list holds them all
                yield start, start + 1, "CD"
            for end in range(start + 1, min(start + self._longest.get(word, 0), len(folded)) + 1):
                phrase = " ".join(folded[start:end])
                yield from ((start, end, name) for name, terms in self.terms.items() if phrase in terms)

    def label(self, text: str, labels: Collection[str] | None = None) -> list[Span]:
        """Label by dictionary: the longest match wins, then the class that gold prefers, then the order of classes."""
        tokens, labels = tokenise(text), self.labels if labels is None else labels
        folded = words(text, tokens)

        def rank(match: tuple[int, int, str]) -> tuple[int, bool, int, int]:
            start, end, label = match
            return (
                start - end,
                self.preferred.get(" ".join(folded[start:end])) != label,
                self.labels.index(label),
                start,
            )

        spans: list[Span] = []
        taken: set[int] = set()
        for start, end, label in sorted((match for match in self.matches(folded) if match[2] in labels), key=rank):
            if taken.isdisjoint(range(start, end)):
                taken.update(range(start, end))
                spans.append(Span(tokens[start][0], tokens[end - 1][1], label, MODEL))
        return sorted(spans)
