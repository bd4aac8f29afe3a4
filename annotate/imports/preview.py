"""What an import would read, from the start of its files."""

from dataclasses import dataclass
from itertools import islice

from annotate.imports.checks import Checker, Options, foreign_classes
from annotate.imports.job import uploaded
from annotate.imports.models import Import
from annotate.imports.report import LISTED_CLASSES, Report
from medlabel.errors import UserError
from medlabel.formats.headers import column_name
from medlabel.formats.labels import flattened
from medlabel.formats.records import Columns, Problem, Record

ROWS = 3000
SHOWN = 5

# What other corpora call our classes. These are only offered: the user sees them before anything is stored.
_LIKELY = {
    **dict.fromkeys(("adr", "ade", "ae", "adverse", "adverse_effect", "adverse_event", "side_effect", "wd"), "SD"),
    **dict.fromkeys(("drug", "medication", "medicine", "treatment", "chemical"), "D"),
    **dict.fromkeys(("disease", "indication", "finding", "condition", "ssi", "di"), "SYM"),
    **dict.fromkeys(("anatomy", "body", "body_part"), "BPOC"),
    **dict.fromkeys(("date", "time", "duration", "frequency"), "TMCO"),
}


@dataclass(frozen=True)
class Preview:
    posts: list[Record]  # the first few
    rows: int  # good ones
    whole: bool  # whether the files were read to their end
    columns: list[str]  # that every file has
    chosen: dict[str, str]  # the column read for each field, where all files agree
    foreign: dict[str, int]  # spans, by each class that is not one of ours
    ambiguous_dates: bool
    report: Report


def preview(record: Import, options: Options) -> Preview:
    report = Report()
    checker = Checker(options, report)
    records = checker.records(uploaded(record), ROWS)
    posts = list(islice(records, SHOWN))
    rows = len(posts) + sum(1 for _ in records)
    for post in posts:
        post.spans = post.spans and flattened(post.text, post.spans)[0]
    ambiguous = False
    try:
        checker.day_first()
    except UserError as error:
        ambiguous = True
        if checker.finished:
            report.problem(Problem("", 0, str(error)))
    first, *others = checker.columns or [Columns([], {})]
    return Preview(
        posts,
        rows,
        checker.finished,
        [name for name in first.names if all(name in other.names for other in others)],
        {field: name for field, name in first.chosen.items() if all(o.chosen.get(field) == name for o in others)},
        foreign_classes(dict(report.classes.most_common(LISTED_CLASSES))),
        ambiguous,
        report,
    )


def likely_class(name: str) -> str:
    return _LIKELY.get(column_name(name), "")
