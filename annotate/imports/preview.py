"""What an import would read, from the start of its files."""

from dataclasses import dataclass
from itertools import islice

from annotate.imports.job import uploaded
from annotate.imports.models import Import
from annotate.imports.report import Report
from medlabel.formats.account import LISTED_CLASSES, FileAccount
from medlabel.formats.options import ReadOptions
from medlabel.formats.posts import read_posts
from medlabel.formats.records import Record

ROWS = 3000
SHOWN = 5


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


def preview(record: Import, options: ReadOptions) -> Preview:
    report, classes = Report(), list(record.project.span_classes.values())
    with read_posts(uploaded(record), options, classes, account=report, preview=ROWS) as store:
        posts = list(islice(store, SHOWN))
    first, *others = report.files or [FileAccount("")]
    return Preview(
        posts,
        report.rows,
        report.whole,
        [c.name for c in first.columns if all(c.name in (d.name for d in other.columns) for other in others)],
        {field: name for field, name in first.chosen.items() if all(o.chosen.get(field) == name for o in others)},
        dict(report.foreign_classes.most_common(LISTED_CLASSES)),
        report.ambiguous_dates,
        report,
    )
