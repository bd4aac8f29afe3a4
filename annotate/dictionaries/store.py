"""A project's dictionaries: the starter ones with the project's own changes."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from django.db.models import Count, QuerySet

from annotate import sql
from annotate.models import Post, Project, Term, TermChange
from medlabel.batches import batches
from medlabel.formats.lexicons.lists import parse_dictionary
from medlabel.text.classes import EFFECTS
from medlabel.text.dictionary import UMLS_GROUPS, Dictionaries, normalise
from medlabel.text.spans import Span
from medlabel.text.starter import starter_dictionaries
from medlabel.text.tokens import tokenise, words

MAX_WORDS, MAX_LENGTH = 10, 255
KEPT_IN_MEMORY = 20_000  # with more changes than this, the web process asks the database about each post
BATCH = 5000

Terms = Mapping[str, frozenset[str]]

ALWAYS_FRESH = 50  # gold posts, which take about a millisecond to count
GROWTH = 1.25


@dataclass(frozen=True)
class OwnTerms:
    added: int
    removed: frozenset[str]


def project_dictionaries(project: Project, *, umls: bool = False) -> Dictionaries:
    """Read the dictionaries whole, for a job. Only training has a use for the UMLS groups."""
    rows = Term.objects.filter(project=project)
    terms = _classes(rows, project.span_classes) | (_umls_groups(project, rows) if umls else {})
    preferred = {**starter_dictionaries().preferred, **gold_preference(project.pk)}
    return Dictionaries(terms, _settling(terms, preferred))


def published_dictionaries(project: Project) -> Dictionaries:
    """Return the starter terms and those from files. Any other change may have been learnt from a test post."""
    rows = Term.objects.filter(project=project, cause__isnull=False, removed=False)
    return Dictionaries(
        _classes(rows, project.span_classes) | _umls_groups(project, rows), starter_dictionaries().preferred
    )


def dictionary_spans(project: Project, text: str, labels: Collection[str] | None = None) -> list[Span]:
    """Label one post, in time and memory that do not grow with the dictionaries."""
    folded = words(text, tokenise(text))
    kept = _kept(project.pk, project.dictionary_stamp, tuple(project.span_classes))
    terms: Terms = (kept or starter_dictionaries()).terms_in(folded)
    if kept is None:
        runs = {" ".join(folded[at : at + length]) for at in range(len(folded)) for length in range(1, MAX_WORDS + 1)}
        changed = [label for label in change_counts(project) if label not in UMLS_GROUPS]
        terms = _changed(terms, term_rows(project, changed, [run for run in runs if is_term(run)]))
    preferred = starter_dictionaries().preferred
    if terms["SYM"] & terms["SD"]:
        preferred = {**preferred, **recent_preference(project)}
    return Dictionaries(terms, _settling(terms, preferred)).label(text, labels)


@lru_cache(maxsize=4)
def _kept(project_id: int, stamp: str, labels: tuple[str, ...]) -> Dictionaries | None:
    rows = Term.objects.filter(project=project_id, label__in=labels)
    return None if rows[KEPT_IN_MEMORY:].exists() else Dictionaries(_classes(rows, labels))


def _classes(rows: QuerySet[Term], labels: Collection[str]) -> dict[str, frozenset[str]]:
    return _changed(starter_dictionaries().terms, [rows.filter(label__in=labels)])


def _umls_groups(project: Project, terms: QuerySet[Term]) -> dict[str, frozenset[str]]:
    """Return each group's single words, and its phrases whose words all occur in the project's posts.

    The other phrases are most of a million. They can match nothing here, and would fill the worker and every model.
    """
    rows = terms.filter(label__in=UMLS_GROUPS, removed=False)
    if not rows.exists():
        return {}
    typed: set[str] = set()
    for post in Post.objects.filter(project=project).values_list("text", flat=True).iterator():
        typed.update(post.split())
    used = {word for piece in typed for word in normalise(piece).split(" ")}
    groups: dict[str, list[str]] = defaultdict(list)
    for label, text in rows.values_list("label", "text").iterator(BATCH):
        if " " not in text or used.issuperset(text.split(" ")):
            groups[label].append(text)
    return {label: frozenset(texts) for label, texts in groups.items()}


def _changed(terms: Terms, queries: Iterable[QuerySet[Term]]) -> dict[str, frozenset[str]]:
    added: dict[str, list[str]] = defaultdict(list)
    gone: dict[str, list[str]] = defaultdict(list)
    for query in queries:
        for label, text, removed in query.values_list("label", "text", "removed").iterator(BATCH):
            (gone if removed else added)[label].append(text)
    result = dict(terms)
    for label, texts in added.items():
        result[label] = result.get(label, frozenset()).union(texts)
    for label, texts in gone.items():
        result[label] = result.get(label, frozenset()).difference(texts)
    return result


def _settling(terms: Terms, preferred: Mapping[str, str]) -> dict[str, str]:
    """Keep the preferences of terms in both SYM and SD. Any others would carry words of posts into a model's file."""
    return {term: preferred[term] for term in sorted(terms["SYM"] & terms["SD"]) if term in preferred}


def term_rows(project: Project, labels: Collection[str], texts: Sequence[str]) -> Iterator[QuerySet[Term]]:
    for batch in batches(texts, BATCH):
        yield Term.objects.filter(project=project, label__in=labels, text__in=batch)


def change_counts(project: Project) -> Mapping[str, OwnTerms]:
    """Return how each dictionary that has changed differs from the starter's."""
    return _change_counts(project.pk, project.dictionary_stamp)


@lru_cache(maxsize=32)
def _change_counts(project_id: int, stamp: str) -> dict[str, OwnTerms]:
    rows = Term.objects.filter(project=project_id)
    counts = dict(rows.values_list("label").annotate(Count("pk")))
    # Only the history says which UMLS groups have removed terms without a walk through millions of rows.
    touched = set(TermChange.objects.filter(project=project_id).values_list("label", flat=True).distinct())
    removed = defaultdict(set)
    labels = [label for label in counts if label in touched or label not in UMLS_GROUPS]
    for label, text in rows.filter(label__in=labels, removed=True).values_list("label", "text"):
        removed[label].add(text)
    return {label: OwnTerms(count - len(removed[label]), frozenset(removed[label])) for label, count in counts.items()}


def dictionary_labels(project: Project) -> list[str]:
    return [*project.span_classes, *UMLS_GROUPS]


def dictionary_of(project: Project, typed: str) -> str:
    return parse_dictionary(typed, list(project.span_classes.values()))


def starter_terms(label: str) -> frozenset[str]:
    return starter_dictionaries().terms.get(label, frozenset())


def is_term(text: str) -> bool:
    """Return whether a dictionary can hold this normalised text."""
    return 0 < len(text) <= MAX_LENGTH and text.count(" ") < MAX_WORDS and text.replace("\u200d", "").isprintable()


def has_term(project: Project, label: str, term: str) -> bool:
    text = normalise(term)
    return is_term(text) and text in held_terms(project, label, [text])


def held_terms(project: Project, label: str, texts: Sequence[str]) -> frozenset[str]:
    return _changed({label: starter_terms(label).intersection(texts)}, term_rows(project, [label], texts))[label]


def gold_preference(project_id: int) -> dict[str, str]:
    typed = Counter(
        (text[span.start : span.end], span.label)
        for text, spans in _gold(project_id).values_list("text", "gold").iterator()
        for span in spans or ()
        if span.label in EFFECTS
    )
    lead: Counter[str] = Counter()
    for (phrase, label), count in typed.items():
        lead[normalise(phrase)] += count if label == "SYM" else -count
    return {phrase: "SYM" if count > 0 else "SD" for phrase, count in lead.items() if count}


def recent_preference(project: Project) -> dict[str, str]:
    """Return the preference for the labelling page, counted again only when gold has grown enough to sway it."""
    gold = "project_id = %(project)s AND state IN ('half', 'gold')"
    [(posts,)] = sql.rows(f"SELECT COUNT(*) FROM annotate_post WHERE {gold}", project=project.pk)
    if posts <= ALWAYS_FRESH:
        return gold_preference(project.pk)
    return _remembered(project.pk, project.dictionary_stamp, int(math.log(posts, GROWTH)))


@lru_cache(maxsize=4)
def _remembered(project_id: int, stamp: str, step: int) -> dict[str, str]:
    return gold_preference(project_id)


def _gold(project_id: int) -> QuerySet[Post]:
    """The preference reaches the models, so held-out posts have no say."""
    return Post.objects.gold().filter(project=project_id, held_out=False)
