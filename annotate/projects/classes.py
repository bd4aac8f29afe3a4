"""A project's own classes, beside the 13 that it starts with."""

import re
import string
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from typing import Any

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from annotate.bulk import update_rows
from annotate.gold import announce
from annotate.models import Annotation, Post, Project, Suggestion, Term, Version
from annotate.project_history import changing
from annotate.signals import class_deleted, deleting_class
from medlabel.errors import Conflict, UserError
from medlabel.text.classes import BY_CODE, CLASSES, MAX_CLASSES, OUTSIDE, OWN_CODE, SpanClass, in_order
from medlabel.text.dictionary import UMLS_GROUPS

MAX_NAME, MAX_DEFINITION = 60, 1000
# The editor and the 13 use every small letter and some capitals, the kinds of statement 1 to 6, and adjudication 0.
KEYS = frozenset("789" + string.ascii_uppercase) - set("DJKOSUV")
KEY_ADVICE = "7, 8, 9 or a capital other than D, J, K, O, S, U and V"
# Given in turn to classes that come with no colour. Their hues lie between those of the 13.
COLOURS = ("#7c9048", "#9177b8", "#9f8237", "#b96c7c", "#50986b", "#478ebc", "#2196a7")

_COLOUR = re.compile(r"#[0-9a-f]{6}")


def listed_classes(project: Project) -> list[dict[str, Any]]:
    """Return every class as the page, the API and the command show it."""
    return [
        {**asdict(entry), "own": entry.code not in BY_CODE, "active": entry.code in (*project.classes, OUTSIDE)}
        for entry in _all(project)
    ]


def next_colour(project: Project) -> str:
    """Return the first of the colours that the project's classes use least."""
    return min(COLOURS, key=[own["colour"] for own in project.own_classes].count)


def add_class(
    project: Project, code: str, name: str, definition: str = "", key: str = "", colour: str = "", by: str = ""
) -> SpanClass:
    """Add a class and switch it on. Annotations that are finished already do not cover it."""
    with _changing_classes(project, by, None):
        new = _checked(SpanClass(code.strip().upper(), name, key, definition, colour=colour or next_colour(project)))
        if taken := next((entry for entry in _all(project) if entry.code == new.code), None):
            raise UserError(f"The code {new.code} is taken by “{taken.name}”. Choose another.")
        if len(_all(project)) >= MAX_CLASSES:
            raise UserError(f"A project can have at most {MAX_CLASSES} classes. Delete one that has no labels.")
        _refuse_clash(project, new)
        project.own_classes = [*project.own_classes, _stored(new)]
        project.classes = in_order([*project.classes, new.code])
    return new


def change_class(
    project: Project, code: str, active: bool | None = None, by: str = "", version: int | None = None, **changes: str
) -> None:
    """Switch a class on or off, or change the name, definition, key or colour of one of the project's own."""
    with _changing_classes(project, by, version):
        entry = _find(project, code)
        if changes:
            if entry.code in BY_CODE:
                raise UserError(f"{entry.code} is one of the 13 starter classes, which can only be switched off.")
            entry = _checked(replace(entry, **changes))  # type: ignore[arg-type]
            _refuse_clash(project, entry)
            project.own_classes = [_stored(entry) if own["code"] == entry.code else own for own in project.own_classes]
        if active is not None:
            others = [label for label in project.classes if label != entry.code]
            project.classes = active_classes(project, [*others, entry.code] if active else others)


def delete_class(project: Project, code: str, by: str = "", version: int | None = None) -> None:
    with _changing_classes(project, by, version):
        code = _find(project, code).code
        if code in BY_CODE:
            raise UserError(f"{code} is one of the 13 starter classes, which can only be switched off.")
        if _is_used(project, code) or any(used for _, used in deleting_class.send(Project, project=project, code=code)):
            raise Conflict(f"{code} has labels or terms, so it cannot be deleted. Switch it off instead.")
        project.classes = active_classes(project, [label for label in project.classes if label != code])
        project.own_classes = [own for own in project.own_classes if own["code"] != code]
        # A later class with this code may mean something else, and nobody has looked for that one.
        forget_class(Annotation.objects.filter(project=project), code, "covers", "draft_covers")
        forget_class(Version.objects.filter(post__project=project), code, "covers")
        forget_class(Post.objects.filter(project=project), code, "gold_covers")
        forget_class(Suggestion.objects.filter(project=project), code, "covers", "spans", "mistake_spans")
        class_deleted.send(Project, project=project, code=code)


def forget_class(rows: QuerySet, code: str, *fields: str) -> None:
    """Take a class out of fields that hold a list of codes or of spans."""
    for field in fields:
        found = _naming(rows, field, code).values_list(field, "pk")
        kept = [([each for each in listed if getattr(each, "label", each) != code], pk) for listed, pk in found]
        update_rows(rows.model, field, kept)


def active_classes(project: Project, codes: list[str]) -> list[str]:
    """Return the codes as `Project.classes` holds them, or refuse them."""
    if not codes:
        raise UserError("Keep at least one class.")
    return in_order(_find(project, code).code for code in codes)


@contextmanager
def _changing_classes(project: Project, by: str, version: int | None) -> Iterator[None]:
    with changing(project, by, version):
        yield
        announce(project.pk)


def _all(project: Project) -> list[SpanClass]:
    return [*CLASSES, *(entry for entry in project.span_classes.values() if entry.code not in BY_CODE)]


def _find(project: Project, code: str) -> SpanClass:
    classes = project.span_classes
    if code.strip().upper() == OUTSIDE:
        raise UserError("O stands for the words that are left unmarked, so it cannot be changed or switched off.")
    if code.strip().upper() not in classes:
        raise UserError(f"“{code}” is not a class of this project. Its classes are {', '.join(classes)}.")
    return classes[code.strip().upper()]


def _checked(entry: SpanClass) -> SpanClass:
    entry = replace(entry, name=" ".join(entry.name.split()), key=entry.key.strip(), colour=entry.colour.lower())
    if entry.code in UMLS_GROUPS:
        raise UserError(f"The code {entry.code} is taken by a dictionary from the UMLS. Choose another.")
    if not OWN_CODE.fullmatch(entry.code):
        raise UserError(
            f"“{entry.code}” cannot be a code. Use up to 12 of A to Z, digits and underscores, starting with a letter."
        )
    if not 0 < len(entry.name) <= MAX_NAME:
        raise UserError(f"Give the class a name of up to {MAX_NAME} characters.")
    if len(entry.definition) > MAX_DEFINITION:
        raise UserError(f"A definition can have up to {MAX_DEFINITION:,} characters. The guidelines can say more.")
    if not _COLOUR.fullmatch(entry.colour):
        raise UserError(f"“{entry.colour}” is not a colour. Write it like #2a9d8f.")
    return entry


def _refuse_clash(project: Project, entry: SpanClass) -> None:
    """Files and commands name a class by its code or its name, so neither may be another's."""
    for other in _all(project):
        if other.code != entry.code:
            for part, typed in ("code", entry.code), ("name", entry.name):
                if typed.casefold() in (other.code.casefold(), other.name.casefold()):
                    raise UserError(f"The {part} “{typed}” is taken by {other.code}, “{other.name}”. Choose another.")
            if entry.key and entry.key == other.key:
                raise UserError(f"The key {entry.key} is taken by {other.code}. Choose another, or none.")
    if entry.key and entry.key not in KEYS:
        raise UserError(f"“{entry.key}” is not a free key. Choose {KEY_ADVICE}, or none.")


def _stored(entry: SpanClass) -> dict[str, str]:
    return {name: getattr(entry, name) for name in ("code", "name", "key", "definition", "colour")}


def _is_used(project: Project, code: str) -> bool:
    annotations = Annotation.objects.filter(project=project)
    labelled = (annotations, "spans"), (annotations, "draft"), (Version.objects.filter(post__project=project), "spans")
    return Term.objects.filter(project=project, label=code, removed=False).exists() or any(
        span.label == code
        for rows, field in labelled
        for spans in _naming(rows, field, code).values_list(field, flat=True).iterator()
        for span in spans
    )


def _naming(rows: QuerySet, field: str, code: str) -> QuerySet:
    """Narrow the rows to those whose JSON has the code somewhere."""
    return rows.alias(written=Cast(field, TextField())).filter(written__contains=f'"{code}"')
