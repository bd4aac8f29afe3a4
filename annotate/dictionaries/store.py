"""A project's dictionaries: the starter ones with the project's own changes.

Only real changes are stored: a row adds a term that the starter list lacks, or removes one that it has.
"""

import secrets
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count, QuerySet

from annotate.bulk import insert_rows
from annotate.dictionaries.preference import gold_preference, recent_preference
from annotate.dictionaries.umls import umls_groups
from annotate.gold import announce
from annotate.models import Project, Term
from medlabel.errors import UserError
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import UMLS_GROUPS, Dictionaries, normalise
from medlabel.text.spans import Span
from medlabel.text.starter import starter_dictionaries
from medlabel.text.tokens import tokenise, words

DICTIONARIES = (*LABELS, *UMLS_GROUPS)
MAX_WORDS, MAX_LENGTH = 10, 255
KEPT_IN_MEMORY = 20_000  # with more changes than this, the web process asks the database about each post
BATCH = 5000

Terms = Mapping[str, frozenset[str]]


class Changes(NamedTuple):
    added: int
    removed: int


def project_dictionaries(project: Project, *, umls: bool = False) -> Dictionaries:
    """Read the dictionaries whole, for a job. Only training has a use for the UMLS groups."""
    rows = Term.objects.filter(project=project)
    terms = _classes(rows) | (umls_groups(project, rows) if umls else {})
    preferred = {**starter_dictionaries().preferred, **gold_preference(project.pk)}
    return Dictionaries(terms, _settling(terms, preferred))


def published_dictionaries(project: Project) -> Dictionaries:
    """Return the starter terms and those from files. Any other change may have been learnt from a test post."""
    rows = Term.objects.filter(project=project, job__isnull=False)
    return Dictionaries(_classes(rows) | umls_groups(project, rows), starter_dictionaries().preferred)


def dictionary_spans(project: Project, text: str, labels: Collection[str] = LABELS) -> list[Span]:
    """Label one post, in time and memory that do not grow with the dictionaries."""
    folded = words(text, tokenise(text))
    phrases = {" ".join(folded[at : at + length]) for at in range(len(folded)) for length in range(1, MAX_WORDS + 1)}
    kept = _kept(project.pk, project.dictionary_stamp)
    terms: Terms = {label: every & phrases for label, every in (kept or starter_dictionaries().terms).items()}
    if kept is None:
        changed = [label for label in change_counts(project) if label in LABELS]
        terms = _changed(terms, _rows(project, changed, [phrase for phrase in phrases if is_term(phrase)]))
    preferred = starter_dictionaries().preferred
    if terms["SYM"] & terms["SD"]:
        preferred = {**preferred, **recent_preference(project)}
    return Dictionaries(terms, _settling(terms, preferred)).label(text, labels)


@lru_cache(maxsize=4)
def _kept(project_id: int, stamp: str) -> Terms | None:
    rows = Term.objects.filter(project=project_id, label__in=LABELS)
    return None if rows[KEPT_IN_MEMORY:].exists() else _classes(rows)


def _classes(rows: QuerySet[Term]) -> dict[str, frozenset[str]]:
    return _changed(starter_dictionaries().terms, [rows.filter(label__in=LABELS)])


def _changed(terms: Terms, queries: Iterable[QuerySet[Term]]) -> dict[str, frozenset[str]]:
    added: dict[str, list[str]] = defaultdict(list)
    gone: dict[str, list[str]] = defaultdict(list)
    for rows in queries:
        for label, text, removed in rows.values_list("label", "text", "removed").iterator(BATCH):
            (gone if removed else added)[label].append(text)
    result = dict(terms)
    for label, texts in added.items():
        result[label] = result.get(label, frozenset()).union(texts)
    for label, texts in gone.items():
        result[label] = result[label].difference(texts)
    return result


def _settling(terms: Terms, preferred: Mapping[str, str]) -> dict[str, str]:
    """Keep the preferences that settle something. The others would carry words of posts into a model's file."""
    return {term: preferred[term] for term in sorted(terms["SYM"] & terms["SD"]) if term in preferred}


def _rows(project: Project, labels: Collection[str], texts: Sequence[str]) -> Iterator[QuerySet[Term]]:
    for start in range(0, len(texts), BATCH):
        yield Term.objects.filter(project=project, label__in=labels, text__in=texts[start : start + BATCH])


def change_counts(project: Project) -> Mapping[str, Changes]:
    """Return how many terms were added to and removed from each dictionary that has changed."""
    return _change_counts(project.pk, project.dictionary_stamp)


@lru_cache(maxsize=32)
def _change_counts(project_id: int, stamp: str) -> dict[str, Changes]:
    rows = Term.objects.filter(project=project_id).values_list("label").annotate(Count("pk"))
    removed = Counter(dict(rows.filter(label__in=LABELS, removed=True)))
    return {label: Changes(count - removed[label], removed[label]) for label, count in rows}


def starter_terms(label: str) -> frozenset[str]:
    return starter_dictionaries().terms.get(label, frozenset())


def is_term(text: str) -> bool:
    """Return whether a dictionary can hold this normalised text."""
    return 0 < len(text) <= MAX_LENGTH and text.count(" ") < MAX_WORDS and text.replace("\u200d", "").isprintable()


def has_term(project: Project, label: str, term: str) -> bool:
    text = normalise(term)
    return is_term(text) and text in _held(project, label, [text])


def _held(project: Project, label: str, texts: Sequence[str]) -> frozenset[str]:
    return _changed({label: starter_terms(label).intersection(texts)}, _rows(project, [label], texts))[label]


def add_terms(project: Project, label: str, terms: Iterable[str], source: str = "") -> list[str]:
    """Add terms to one dictionary, and return those that it lacked."""
    return _change(project, label, terms, source, removed=False)


def remove_terms(project: Project, label: str, terms: Iterable[str]) -> list[str]:
    """Remove terms from one dictionary, and return those that it had."""
    return _change(project, label, terms, "", removed=True)


@transaction.atomic
def move_terms(project: Project, label: str, terms: Iterable[str], to: str, source: str = "") -> list[str]:
    """Move terms from one dictionary to another, and return those that the first had."""
    if to == label:
        raise UserError(f"These terms are in {label} already. Choose another class to move them to.")
    moved = remove_terms(project, label, terms)
    add_terms(project, to, moved, source)
    return moved


@transaction.atomic
def _change(project: Project, label: str, terms: Iterable[str], source: str, removed: bool) -> list[str]:
    texts = list(dict.fromkeys(filter(None, map(normalise, terms))))
    if unfit := next((text for text in texts if not is_term(text)), None):
        limits = f"up to {MAX_WORDS} words and signs, {MAX_LENGTH} characters, and no control character"
        raise UserError(f"“{unfit[:60]}” cannot be a term. A term has {limits}.")
    held, starter = _held(project, label, texts), starter_terms(label)
    changing = [text for text in texts if (text in held) == removed]
    for rows in _rows(project, [label], changing):
        rows.delete()
    new = [(project.pk, label, text, source, removed) for text in changing if (text in starter) == removed]
    insert_rows(Term, ["project", "label", "text", "source", "removed"], new, unique=["project", "label", "text"])
    if changing:
        publish(project)
    return changing


def publish(project: Project) -> None:
    """Tell every process, and `training`, that the dictionaries have changed."""
    project.dictionary_stamp = secrets.token_hex()
    Project.objects.filter(pk=project.pk).update(dictionary_stamp=project.dictionary_stamp)
    announce(project.pk)
