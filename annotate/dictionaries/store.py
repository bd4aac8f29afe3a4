"""A project's dictionaries: the starter ones with the project's own changes."""

import secrets
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from annotate.bulk import insert_rows
from annotate.dictionaries.starter import starter_dictionaries
from annotate.models import Project, Term
from annotate.text.dictionary import Dictionaries, normalise


def project_dictionaries(project: Project) -> Dictionaries:
    return _load(project.pk, project.dictionary_stamp)


@lru_cache(maxsize=4)
def _load(project_id: int, stamp: str) -> Dictionaries:
    changes: dict[str, dict[str, bool]] = defaultdict(dict)
    for label, text, removed in Term.objects.filter(project=project_id).values_list("label", "text", "removed"):
        changes[label][text] = removed
    terms = dict(starter_dictionaries().terms)
    for label, changed in changes.items():
        gone = {text for text, removed in changed.items() if removed}
        terms[label] = terms.get(label, frozenset()).union(changed) - gone
    return Dictionaries(terms, starter_dictionaries().preferred)


def add_terms(project: Project, label: str, terms: Iterable[str], source: str = "") -> None:
    _change(project, label, terms, source, removed=False)


def remove_terms(project: Project, label: str, terms: Iterable[str]) -> None:
    _change(project, label, terms, "", removed=True)


def _change(project: Project, label: str, terms: Iterable[str], source: str, removed: bool) -> None:
    rows = [(project.pk, label, normalise(term), source, removed) for term in terms]
    fields = ["project", "label", "text", "source", "removed"]
    insert_rows(Term, fields, rows, unique=["project", "text", "label"], update=["source", "removed"])
    project.dictionary_stamp = secrets.token_hex()
    project.save(update_fields=["dictionary_stamp"])
