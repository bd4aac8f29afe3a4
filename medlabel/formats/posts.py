"""From files to checked posts. An import, its preview, `medlabel tag` and `medlabel.read` all come through here."""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import IO

from medlabel.batches import text_batches
from medlabel.errors import UserError
from medlabel.formats import readers
from medlabel.formats.account import Account, Notice, Problem
from medlabel.formats.checks import Checker
from medlabel.formats.class_map import ClassMap, likely_class, likely_kind
from medlabel.formats.columns import EVERY
from medlabel.formats.headers import column_name
from medlabel.formats.options import ReadOptions
from medlabel.formats.post_store import PostStore
from medlabel.formats.records import Source
from medlabel.progress import Progress, silent
from medlabel.text.classes import LABELS, OUTSIDE, SpanClass, code_for

_BATCH_CHARACTERS = 200_000
_QUOTED_PROBLEMS = 10
_QUOTED_CLASSES = 40


def read_posts(
    sources: Sequence[Source],
    options: ReadOptions,
    classes: Sequence[SpanClass] | None = None,
    *,
    active: Sequence[str] = (),
    account: Account | None = None,
    author_key: str = "",
    progress: Progress = silent,
    preview: int = 0,
    text_only: bool = False,
) -> PostStore:
    """Read, repair, check and join the files' rows, or refuse them all. Pass an `account` to see it after a refusal.

    `classes` are those that spans may have, and `active` those that a file with no spans at all is taken to cover.
    With an `author_key`, authors are hashed under it. A `preview` reads only that many rows, and refuses nothing.
    `text_only` is for tagging: labels are passed over, other columns are handed on, and each row without an id stays
    a post of its own.
    """
    account = account or Account()
    checker, meter = Checker(options, classes, account), _Meter(sources)
    items = readers.read(meter.sources, replace(options, keep=[EVERY]) if text_only else options)
    with ExitStack() as stack:
        store = stack.enter_context(PostStore(account, author_key))
        records = checker.records(islice(items, preview or None), text_only)
        for batch in text_batches(records, lambda record: record.text, _BATCH_CHARACTERS):
            store.add(batch, apart=text_only)
            progress(meter.share())
        account.posts = len(store)
        account.whole = next(items, None) is None
        items.close()
        names = {f"{column.name}." for file in account.files for column in file.columns}
        for typed in options.keep:
            if typed != EVERY and not any(name.startswith(f"{column_name(typed)}.") for name in names):
                account.notice(Notice("", 0, f"No file has the column “{typed[:40]}” that was to be kept"))
        if ambiguous := checker.ambiguous_date():
            account.ambiguous_dates = True
            if account.whole and preview:
                account.problem(Problem("", 0, str(ambiguous)))
        if not preview:
            _refuse_if_bad(store, sources, options, checker)
        codes = [entry.code for entry in classes or () if entry.code != OUTSIDE]
        store.settle(checker.month_first_files(), active or codes or LABELS)
        stack.pop_all()
    return store


def _refuse_if_bad(store: PostStore, sources: Sequence[Source], options: ReadOptions, checker: Checker) -> None:
    account = store.account
    if account.bad_rows and not (options.skip_bad_rows and len(store)):
        listed = [str(problem) for problem in account.problems[:_QUOTED_PROBLEMS]]
        if more := account.bad_rows - len(listed):
            listed.append(f"… and {more:,} more.")
        raise UserError("\n".join(filter(None, [_advice(account, checker.classes), *listed])))
    if not len(store):
        names = ", ".join(dict.fromkeys(source.container or source.name for source in sources[:3])) or "that folder"
        why = "; ".join(f"{entry['message']}: {entry['count']:,}" for entry in account.notices.values())
        raise UserError(f"There are no posts in {names}: it is empty." + (f" {why}." if why else ""))
    if ambiguous := checker.ambiguous_date():
        raise UserError(str(ambiguous))


def _advice(account: Account, classes: ClassMap) -> str:
    for counts, likely, default, noun in (
        (account.foreign_classes, likely_class, "SD", "classes"),
        (account.foreign_kinds, likely_kind, "side_effect", "kinds of statement"),
    ):
        if names := [name for name, _ in counts.most_common(_QUOTED_CLASSES) if not classes.is_mapped(name)]:
            advice = f"Map these {noun} to ours, such as {names[0]}={likely(names[0]) or default}: {', '.join(names)}."
            if likely is not likely_class:
                return advice
            if classes.is_of_project:
                return f"{advice} {names[0]}=+ adds one to the project's own classes."
            return f"{advice} To keep one as your own, give it a code: classes={ ({names[0]: code_for(names[0])}) }."
    return "Correct these rows, or choose to skip bad rows." if any(p.row for p in account.problems) else ""


class _Meter:
    """Tells how far the reading is, from the position in the file that is open."""

    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = [Source(each.name, partial(self._open, each), each.container) for each in sources]
        self._opened: set[Source] = set()
        self._file: IO[bytes] | None = None
        self._size = 1

    @contextmanager
    def _open(self, source: Source) -> Iterator[IO[bytes]]:
        with source.open() as file:
            self._opened.add(source)
            self._file, self._size = file, file.seek(0, os.SEEK_END) or 1
            file.seek(0)
            yield file

    def share(self) -> float:
        ahead = 1 - self._file.tell() / self._size if self._file and not self._file.closed else 0
        return (len(self._opened) - ahead) / len(self.sources)
