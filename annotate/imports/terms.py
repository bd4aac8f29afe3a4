"""Importing terms. They go in by short transactions, so that people can keep saving."""

import os
import sqlite3
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from django.db import connection
from django.db.models import Count, Exists, OuterRef, Q

from annotate.bulk import insert_rows
from annotate.dictionaries.changes import publish
from annotate.dictionaries.store import BATCH, MAX_WORDS, is_term, starter_terms
from annotate.imports.importer import UndoPlan, finish
from annotate.jobs.work import Commit, Work
from annotate.locks import lock_project
from annotate.models import Import, ImportedTerm, Term
from annotate.suggestions import take_back_put_off
from medlabel.errors import UserError
from medlabel.formats.lexicons.files import opened_lexicons
from medlabel.formats.lexicons.sources import RXNORM, TermFile, term_files
from medlabel.formats.records import Source
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import normalise
from medlabel.text.starter import not_drugs

MAX_TERMS = 10_000_000  # in one import, repeats included
_READING = 0.6  # of the progress bar


def store(work: Work, record: Import, sources: Sequence[Source]) -> None:
    # A nameless SQLite database lies on disk, sorts there, and vanishes with the process.
    with opened_lexicons(sources) as lexicons, closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE entry (label, text, file)")
        files = term_files(lexicons, record.options.get("label", ""), list(work.project.span_classes.values()))
        tally: Counter[str] = Counter()
        for number, file in enumerate(files):
            spool.executemany(f"INSERT INTO entry VALUES (?, ?, {number})", _read(work, file, files, tally))
        _write(work, record, spool, [file.lexicon.name for file in files], tally)
    added = dict(record.terms.filter(by_person=False).values_list("label").annotate(Count("pk")).order_by("label"))
    report = {
        "added": added,
        "known": tally["distinct"] - sum(added.values()) - tally["removed"],
        "left_out": tally["left_out"],
        "kept_out": tally["removed"],
        "headings": [heading for lexicon in lexicons for heading in lexicon.headings][:10],
    }
    with work.commit(final=True):
        finish(record, report)
        if "D" in added:
            take_back_put_off(work.project)
        publish(work.project)


def _read(work: Work, source: TermFile, every: Sequence[TermFile], tally: Counter[str]) -> Iterator[tuple[str, str]]:
    """Yield the dictionary and the normalised text of each term that is fit to keep."""
    file, name, before = source.lexicon.file, source.lexicon.name, tally["read"]
    size, place = os.fstat(file.fileno()).st_size, every.index(source)
    misleading = _misleading_drug_names() if source.kind == RXNORM else set()
    work.progress(_READING * place / len(every), f"Reading {name}")
    for term, label in source.entries:
        text = normalise(term)
        if not is_term(text) or (misleading and label == "D" and (len(text) < 3 or text in misleading)):
            tally["left_out"] += 1
            continue
        tally["read"] += 1
        if tally["read"] > MAX_TERMS:
            raise UserError(f"{name} takes this import past the limit of {MAX_TERMS:,} terms. Split it.")
        if tally["read"] % 1000 == 0:
            work.progress(_READING * (place + file.tell() / size) / len(every))
        yield label, text
    if tally["read"] == before:
        raise UserError(f"{name} holds no terms. A term is a word or a phrase of up to {MAX_WORDS} words and signs.")


def _misleading_drug_names() -> set[str]:
    """RxNorm has brands such as Today and Cope, and D would win them from every other class."""
    return not_drugs().union(*(starter_terms(label) for label in LABELS if label != "D"))


def _write(work: Work, record: Import, spool: sqlite3.Connection, names: Sequence[str], tally: Counter[str]) -> None:
    work.progress(_READING, "Adding the terms")
    # In the order of the index, each transaction touches only a few of its pages.
    rows = spool.execute("SELECT label, text, min(file), count(*) FROM entry GROUP BY label, text ORDER BY label, text")
    while batch := rows.fetchmany(BATCH):
        by_label: dict[str, dict[str, str]] = defaultdict(dict)
        for label, text, file, _ in batch:
            by_label[label][text] = names[file]
        with _leaving_room(), work.commit():
            lock_project(record.project_id)
            tally["removed"] += sum(_hold(record, label, sources) for label, sources in by_label.items())
        tally.update(distinct=len(batch), written=sum(repeats for *_, repeats in batch))
        work.progress(_READING + (1 - _READING) * tally["written"] / tally["read"])


def _hold(record: Import, label: str, sources: Mapping[str, str]) -> int:
    """Add the terms that are new, note the import on the others, and return how many people have removed."""
    starter, terms = starter_terms(label), Term.objects.filter(project=record.project_id, label=label)
    stored = list(terms.filter(text__in=sources).values_list("text", "pk", "cause", "removed"))
    new = sorted(sources.keys() - starter - {text for text, *_ in stored})
    rows = [(record.project_id, label, text, sources[text], record.pk) for text in new]
    insert_rows(Term, ["project", "label", "text", "source", "cause"], rows)
    own = [(text, pk, cause) for text, pk, cause, _ in stored if text not in starter and cause != record.pk]
    Term.objects.filter(pk__in=[pk for _, pk, cause in own if cause is None]).update(cause=record)
    further = [(record.pk, pk, sources[text]) for text, pk, cause in own if cause]
    insert_rows(ImportedTerm, ["cause", "term", "source"], further, unique=["cause", "term"])
    return sum(removed for *_, removed in stored)


@contextmanager
def _leaving_room() -> Iterator[None]:
    """SQLite keeps no queue for its one lock: without a pause after each write, a save could wait for all of them."""
    start = time.monotonic()
    yield
    if connection.vendor == "sqlite":
        time.sleep(min(time.monotonic() - start, 0.1))


def plan_undo(record: Import) -> UndoPlan:
    own, shared = record.terms.filter(removed=False), Q(Exists(ImportedTerm.objects.filter(term=OuterRef("pk"))))
    by_label = own.filter(~shared, by_person=False).values_list("label").annotate(Count("pk")).order_by("label")
    held_earlier = record.further_terms.filter(term__removed=False).count()
    stays = {
        "Terms that another import holds": own.filter(shared).count() + held_earlier,
        "Terms that a person added too": own.filter(~shared, by_person=True).count(),
    }
    return UndoPlan({f"Terms in {label}": count for label, count in by_label}, stays)


def remove(record: Import, commit: Commit) -> Iterator[float]:
    total = record.terms.count()
    try:
        while ids := list(record.further_terms.values_list("pk", flat=True)[:BATCH]):
            with _leaving_room(), commit():
                ImportedTerm.objects.filter(pk__in=ids).delete()
        for done in range(0, total, BATCH):
            with _leaving_room(), commit():
                lock_project(record.project_id)
                _release(record, list(record.terms.order_by("pk").values_list("pk", flat=True)[:BATCH]))
            yield done / total
    finally:
        if total:
            publish(record.project)


def _release(record: Import, ids: list[int]) -> None:
    """Hand each term to the next import that holds it, leave it to a person who decided on it, or delete it."""
    claims = ImportedTerm.objects.filter(term__in=ids).order_by("-cause").values_list("term", "pk", "cause", "source")
    heirs = {term: (pk, cause, source) for term, pk, cause, source in claims}
    by_heir = defaultdict(list)
    for term, (_, cause, source) in heirs.items():
        by_heir[cause, source].append(term)
    for (cause, source), terms in by_heir.items():
        Term.objects.filter(pk__in=terms).update(cause=cause)
        Term.objects.filter(pk__in=terms, by_person=False).update(source=source)
    ImportedTerm.objects.filter(pk__in=[pk for pk, _, _ in heirs.values()]).delete()
    rest = Term.objects.filter(pk__in=ids, cause=record)
    rest.filter(by_person=True).update(cause=None)
    rest.delete()


def describe(report: Mapping[str, Any]) -> str:
    added = ", ".join(f"{count:,} to {label}" for label, count in report["added"].items())
    counts = {
        "Already there": report["known"],
        "Left out as too long or misleading": report["left_out"],
        "Left out because someone has removed or moved them": report.get("kept_out"),
    }
    parts = [f"Added {added}." if added else "Added nothing new."]
    parts += [f"{title}: {count:,}." for title, count in counts.items() if count]
    return " ".join([*parts, *(f"Taken for a heading: “{heading}”." for heading in report.get("headings", ()))])
