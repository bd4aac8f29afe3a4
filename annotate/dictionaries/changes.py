"""People's changes to the dictionaries. Each names the version that it saw, and stays in a history."""

import secrets
from collections.abc import Iterable, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet

from annotate.bulk import insert_rows
from annotate.dictionaries.store import (
    BATCH,
    MAX_LENGTH,
    MAX_WORDS,
    held_terms,
    is_term,
    starter_terms,
    term_rows,
)
from annotate.gold import announce
from annotate.locks import lock_project
from annotate.models import Project, Term, TermChange
from annotate.suggestions import take_back_put_off
from medlabel.batches import batches
from medlabel.errors import UserError, stale_write
from medlabel.text.dictionary import normalise

Action = TermChange.Action


def term_history(project: Project) -> QuerySet[TermChange]:
    return TermChange.objects.filter(project=project).order_by("-pk")


def dictionary_version(project: Project) -> int:
    return term_history(project).values_list("pk", flat=True).first() or 0


@transaction.atomic
def add_terms(
    project: Project, label: str, terms: Iterable[str], source: str = "", by: str = "", version: int | None = None
) -> list[str]:
    """Add terms to one dictionary, and return those that it lacked. Pages show `source`, by default who added them."""
    change = TermChange(project=project, action=Action.ADD, label=label, by=by or source)
    return _record(change, _put_in(project, label, _begin(change, terms, version), source or by))


@transaction.atomic
def remove_terms(
    project: Project, label: str, terms: Iterable[str], by: str = "", version: int | None = None
) -> list[str]:
    """Remove terms from one dictionary, and return those that it had. No import brings them back."""
    change = TermChange(project=project, action=Action.REMOVE, label=label, by=by)
    return _record(change, _take_out(project, label, _begin(change, terms, version), by))


@transaction.atomic
def move_terms(
    project: Project, label: str, terms: Iterable[str], to: str, by: str = "", version: int | None = None
) -> list[str]:
    """Move terms from one dictionary to another, and return those that the first had."""
    if to == label:
        raise UserError(f"These terms are in {label} already. Choose another class to move them to.")
    change = TermChange(project=project, action=Action.MOVE, label=label, to=to, by=by)
    moved = _take_out(project, label, _begin(change, terms, version), by)
    _put_in(project, to, moved, by)
    return _record(change, moved)


@transaction.atomic
def withdraw_terms(project: Project, label: str, terms: Iterable[str], by: str = "") -> list[str]:
    """Undo the adding of terms, and return those that went. Unlike a removed term, an import can bring them again."""
    change = TermChange(project=project, action=Action.WITHDRAW, label=label, by=by)
    texts = _begin(change, terms, None)
    before = held_terms(project, label, texts)
    earlier = _last_changes(term_history(project).filter(label=label).exclude(action=Action.ADD), texts)
    for rows in term_rows(project, [label], texts):
        rows.filter(removed=False, cause=None).delete()
        rows.filter(removed=False).update(by_person=False)
    # The addition had put these back after someone removed them.
    _remove(project, label, [text for text, last in earlier.items() if last.action != Action.WITHDRAW], by)
    return _record(change, sorted(before - held_terms(project, label, texts)))


def _begin(change: TermChange, terms: Iterable[str], version: int | None) -> list[str]:
    """Return the terms normalised, with the dictionaries locked. Refuse if someone has changed one since `version`."""
    texts = list(dict.fromkeys(filter(None, map(normalise, terms))))
    if unfit := next((text for text in texts if not is_term(text)), None):
        limits = f"up to {MAX_WORDS} words and signs, {MAX_LENGTH} characters, and no control character"
        raise UserError(f"“{unfit[:60]}” cannot be a term. A term has {limits}.")
    lock_project(change.project.pk)
    if version is not None:
        labels = {change.label, change.to or change.label}
        since = term_history(change.project).filter(Q(label__in=labels) | Q(to__in=labels), pk__gt=version)
        for last in _last_changes(since, texts).values():
            if (last.action, last.label, last.to) != (change.action, change.label, change.to):
                raise stale_write(last)
    return texts


def _last_changes(changes: QuerySet[TermChange], texts: Sequence[str]) -> dict[str, TermChange]:
    return {row.text: row for batch in batches(texts, BATCH) for row in changes.filter(text__in=batch).order_by("pk")}


def _put_in(project: Project, label: str, texts: Sequence[str], source: str) -> list[str]:
    held, starter = held_terms(project, label, texts), starter_terms(label)
    for rows in term_rows(project, [label], [text for text in texts if text in starter]):
        rows.filter(cause=None).delete()
        rows.update(removed=False)
    for rows in term_rows(project, [label], list(held)):
        rows.update(by_person=True)  # so that it stays when the import that brought it is undone
    lacking = [text for text in texts if text not in held]
    _write(project, label, [text for text in lacking if text not in starter], source, removed=False)
    return lacking


def _take_out(project: Project, label: str, texts: Sequence[str], by: str) -> list[str]:
    held = held_terms(project, label, texts)
    return _remove(project, label, [text for text in texts if text in held], by)


def _remove(project: Project, label: str, texts: list[str], by: str) -> list[str]:
    _write(project, label, texts, by, removed=True)
    return texts


def _write(project: Project, label: str, texts: Sequence[str], source: str, removed: bool) -> None:
    key, rest = ["project", "label", "text"], ["source", "removed", "by_person"]
    rows = [(project.pk, label, text, source, removed, True) for text in texts]
    insert_rows(Term, [*key, *rest], rows, unique=key, update=rest)


def _record(change: TermChange, texts: list[str]) -> list[str]:
    fields = ["project", "action", "label", "to", "by", "text"]
    same = (change.project.pk, str(change.action), change.label, change.to, change.by[:150])
    insert_rows(TermChange, fields, [(*same, text) for text in texts])
    if texts:
        if "D" in (change.label, change.to):
            take_back_put_off(change.project)
        publish(change.project)
    return texts


def publish(project: Project) -> None:
    """Tell every process, and `training`, that the dictionaries have changed."""
    project.dictionary_stamp = secrets.token_hex()
    Project.objects.filter(pk=project.pk).update(dictionary_stamp=project.dictionary_stamp)
    announce(project.pk)
