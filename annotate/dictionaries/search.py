"""Listing, searching and exporting a project's dictionaries."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from django.db.models import QuerySet

from annotate.dictionaries.store import BATCH, change_counts, dictionary_labels, is_term, starter_terms
from annotate.models import Project, Term
from medlabel.formats.tables import csv_chunks
from medlabel.text.dictionary import UMLS_GROUPS, normalise

STARTER = "starter"
_GROUP_NAMES = dict(zip(UMLS_GROUPS, ("UMLS drugs", "UMLS complaints", "UMLS body parts"), strict=True))
_JOINED = re.compile(r"(?<=[^\W\d]) (?='s\b)|(?<=\w) ([-/]) (?=\w)")


@dataclass(frozen=True)
class ListedTerm:
    term: str
    label: str
    source: str


@dataclass(frozen=True)
class DictionarySize:
    label: str
    name: str
    terms: int


def spelt(text: str) -> str:
    """Return a normalised term as people write it, in a spelling that normalises to the same term."""
    return _JOINED.sub(r"\1", text)


@dataclass(frozen=True)
class Listing:
    """One dictionary's terms that contain `query`, to page through: the project's own, then the starter's.

    With `removed`, the terms that people have taken out.
    """

    project: Project
    label: str
    query: str = ""
    removed: bool = False

    def __len__(self) -> int:
        return self._own_count + len(self._starter)

    def __getitem__(self, part: slice) -> list[ListedTerm]:
        start, stop, _ = part.indices(len(self))
        own = self._own.values_list("text", "source")[start : min(stop, self._own_count)]
        starter = self._starter[max(start - self._own_count, 0) : max(stop - self._own_count, 0)]
        rows = [*(own if start < self._own_count else ()), *((text, STARTER) for text in starter)]
        ours = starter_terms(self.label)
        return [ListedTerm(spelt(text), self.label, STARTER if text in ours else source) for text, source in rows]

    def __iter__(self) -> Iterator[ListedTerm]:
        """Stream every term, by queries short enough that no download holds the database open."""
        own, after = self._own.values_list("text", "source"), ""
        while rows := list(own.filter(text__gt=after)[:BATCH]):
            yield from (ListedTerm(spelt(text), self.label, source) for text, source in rows)
            after = rows[-1][0]
        yield from (ListedTerm(spelt(text), self.label, STARTER) for text in self._starter)

    @cached_property
    def _wanted(self) -> str:
        return normalise(self.query)

    def _rows(self, removed: bool) -> QuerySet[Term]:
        rows = Term.objects.filter(project=self.project, label=self.label).order_by("text")
        if self.label not in change_counts(self.project) or (self._wanted and not is_term(self._wanted)):
            return rows.none()
        if change_counts(self.project)[self.label].removed:
            rows = rows.filter(removed=removed)
        elif removed:  # without that flag the index alone answers, which in a huge dictionary is far quicker
            return rows.none()
        return rows.filter(text__contains=self._wanted) if self._wanted else rows

    @cached_property
    def _own(self) -> QuerySet[Term]:
        return self._rows(self.removed)

    @cached_property
    def _own_count(self) -> int:
        return self._own.count()

    @cached_property
    def _starter(self) -> list[str]:
        changes = change_counts(self.project).get(self.label)
        terms = (
            frozenset() if self.removed else starter_terms(self.label).difference(changes.removed if changes else ())
        )
        return sorted(text for text in terms if self._wanted in text)


def summaries(project: Project, query: str = "") -> list[DictionarySize]:
    """Return each class, and each UMLS group that holds anything, with its number of terms.

    A query is counted in the classes only: searching all of the UMLS at once would be slow.
    """
    counts, classes = change_counts(project), project.span_classes
    result = []
    for label in dictionary_labels(project):
        starter = starter_terms(label)
        whole = len(starter) + (counts[label].added - len(counts[label].removed & starter) if label in counts else 0)
        if label in classes:
            result.append(
                DictionarySize(label, classes[label].name, len(Listing(project, label, query)) if query else whole)
            )
        elif whole:
            result.append(DictionarySize(label, _GROUP_NAMES[label], whole))
    return result


def export_terms(project: Project, label: str = "") -> Iterator[bytes]:
    """Stream one dictionary, or all, as a CSV file that can be imported again."""
    labels = [label] if label else dictionary_labels(project)
    rows = ((entry.term, entry.label, entry.source) for each in labels for entry in Listing(project, each))
    return csv_chunks(("term", "label", "source"), rows)
