"""What an import would read, from the start of its files, and the classes that it would add."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

from django.db import transaction

from annotate.imports.pipeline import uploaded
from annotate.imports.posts.report import ImportReport
from annotate.models import Import, Project
from annotate.projects.classes import MAX_NAME, add_class
from medlabel.formats.account import KEPT, LEFT_OUT, FileAccount
from medlabel.formats.class_map import ClassMap
from medlabel.formats.options import ReadOptions
from medlabel.formats.posts import read_posts
from medlabel.formats.records import Record
from medlabel.text.classes import CLASSES, SpanClass, code_for
from medlabel.text.dictionary import UMLS_GROUPS

ROWS = 3000
SHOWN = 5
NEW_CLASS = "+"  # what a file's class is mapped to, to become one of the project's own


@dataclass(frozen=True)
class Preview:
    posts: list[Record]  # the first few
    report: ImportReport

    @property
    def files(self) -> list[FileAccount]:
        return self.report.files

    @property
    def columns(self) -> list[str]:
        """Those that every file with columns has."""
        first, *others = [[column.name for column in file.columns] for file in self.files if file.columns] or [[]]
        return [name for name in first if all(name in other for other in others)]

    @property
    def chosen(self) -> dict[str, str]:
        """The column that is read for each field, where all files agree."""
        first, *others = [file.chosen for file in self.files if file.columns] or [{}]
        return {field: name for field, name in first.items() if all(other.get(field) == name for other in others)}

    @property
    def other_columns(self) -> dict[str, bool]:
        """Whether each column that is not read for anything is kept."""
        every = (column for file in self.files for column in file.columns)
        return {column.name: column.use == KEPT for column in every if column.use in (KEPT, LEFT_OUT)}


def preview(record: Import, options: ReadOptions) -> Preview:
    report, (options, new) = ImportReport(), planned_classes(record.project, options)
    classes = [*record.project.span_classes.values(), *new]
    with read_posts(uploaded(record), options, classes, account=report, preview=ROWS) as store:
        return Preview(list(itertools.islice(store, SHOWN)), report)


def planned_classes(project: Project, options: ReadOptions) -> tuple[ReadOptions, list[SpanClass]]:
    """Return the options with a code for each class that is to be added, and those classes. Refuse a bad map."""
    classes, mapped, new = list(project.span_classes.values()), dict(options.classes), list[SpanClass]()
    for theirs in (theirs for theirs, ours in options.classes.items() if ours == NEW_CLASS):
        name = " ".join(theirs.split())[:MAX_NAME].strip()
        if not (code := ClassMap({}, [*classes, *new]).own_class(name)):
            code = _free_code(name, [*CLASSES, *classes, *new])
            new.append(SpanClass(code, name))
        mapped[theirs] = code
    ClassMap(mapped, [*classes, *new])
    return replace(options, classes=mapped), new


def _free_code(name: str, classes: Sequence[SpanClass]) -> str:
    taken = {*UMLS_GROUPS, *(each.upper() for entry in classes for each in (entry.code, entry.name))}
    code = code_for(name)
    numbered = (f"{code[:10]}{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([code], numbered) if each not in taken)


@transaction.atomic
def add_planned_classes(project: Project, options: ReadOptions, by: str = "") -> ReadOptions:
    options, new = planned_classes(project, options)
    for entry in new:
        add_class(project, entry.code, entry.name, by=by)
    return options
