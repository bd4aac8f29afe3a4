"""Importing terms from files, and taking an import back.

Every file is read and checked before a term is written. Terms then go in by short transactions, so that people can keep
saving, and an import that does not reach its end takes them out again.
"""

import os
import sqlite3
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db import connection
from django.db.models import Count
from django.shortcuts import get_object_or_404

from annotate.bulk import insert_rows
from annotate.dictionaries.files import drop_uploads, local_files, opened_files, uploaded_files
from annotate.dictionaries.hooks import IMPORT, UNDO
from annotate.dictionaries.store import BATCH, MAX_WORDS, is_term, publish, starter_terms
from annotate.jobs.queue import start_job
from annotate.jobs.work import Work
from annotate.models import Job, Member, Term
from medlabel.errors import Conflict, UserError
from medlabel.formats.lexicons.sources import RXNORM, Source, sources
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import normalise
from medlabel.text.starter import not_drugs

MAX_TERMS = 10_000_000  # in one import, repeats included
_READING = 0.6  # of the progress bar


def start_import(member: Member, files: Sequence[UploadedFile], label: str = "") -> Job:
    if not files:
        raise UserError("Choose a file of terms.")
    params = uploaded_files(member.project, files) | {"label": label}
    return start_job(member.project, IMPORT, params, by=member.name)


def local_import(paths: Sequence[Path], label: str = "") -> dict[str, Any]:
    return local_files(paths) | {"label": label}


def import_terms(work: Work) -> dict[str, Any]:
    # A nameless SQLite database lies on disk, sorts there, and vanishes with the process.
    with opened_files(work) as lexicons, closing(sqlite3.connect("")) as spool:
        spool.execute("CREATE TABLE entry (label, text, file)")
        opened = sources(lexicons, work.params["label"])
        tally: Counter[str] = Counter()
        for number, source in enumerate(opened):
            spool.executemany(f"INSERT INTO entry VALUES (?, ?, {number})", _read(work, source, opened, tally))
        in_starter = _write(work, spool, [source.lexicon.name for source in opened], tally)
    own = Term.objects.filter(project=work.project)
    added = Counter(dict(own.filter(job=work.job.pk).values_list("label").annotate(Count("pk"))))
    removed = own.filter(label__in=LABELS, removed=True).values_list("pk", "label", "text")
    restored = {pk: label for pk, label, text in removed if (label, text) in in_starter}
    with work.commit():
        own.filter(pk__in=restored).delete()
        publish(work.project)
    added.update(restored.values())
    known = tally["distinct"] - added.total()
    return {"added": dict(sorted(added.items())), "known": known, "left_out": tally["left_out"]}


def _read(work: Work, source: Source, every: Sequence[Source], tally: Counter[str]) -> Iterator[tuple[str, str]]:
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


def _write(work: Work, spool: sqlite3.Connection, names: Sequence[str], tally: Counter[str]) -> set[tuple[str, str]]:
    """Store the terms that the starter lists lack, and return the others."""
    work.progress(_READING, "Adding the terms")
    in_starter: set[tuple[str, str]] = set()
    # In the order of the index, each transaction touches only a few of its pages.
    rows = spool.execute("SELECT label, text, min(file), count(*) FROM entry GROUP BY label, text ORDER BY label, text")
    while batch := rows.fetchmany(BATCH):
        new = []
        for label, text, file, _ in batch:
            if text in starter_terms(label):
                in_starter.add((label, text))
            else:
                new.append((work.project.pk, label, text, names[file], work.job.pk))
        with _leaving_room(), work.commit():
            insert_rows(Term, ["project", "label", "text", "source", "job"], new, unique=["project", "label", "text"])
        tally.update(distinct=len(batch), written=sum(repeats for *_, repeats in batch))
        work.progress(_READING + (1 - _READING) * tally["written"] / tally["read"])
    return in_starter


@contextmanager
def _leaving_room() -> Iterator[None]:
    """SQLite keeps no queue for its one lock: without a pause after each write, a save could wait for all of them."""
    start = time.monotonic()
    yield
    if connection.vendor == "sqlite":
        time.sleep(min(time.monotonic() - start, 0.1))


def import_ended(job: Job) -> None:
    drop_uploads(job)
    if job.status != Job.Status.DONE and list(_withdraw(job.pk)):
        publish(job.project)


def start_undo(member: Member, job_id: int) -> Job:
    job = get_object_or_404(Job, project=member.project, kind=IMPORT.name, pk=job_id)
    if not job.result or job.result.get("undone"):
        raise Conflict("This import has not finished, or its terms have been removed already.")
    return start_job(member.project, UNDO, {"import": job.pk}, by=member.name)


def undo_import(work: Work) -> dict[str, int]:
    """Remove the terms that an import added and that nobody has moved since."""
    job = Job.objects.get(project=work.project, pk=work.params["import"])
    result = job.result or {}
    removed, total = 0, sum(result["added"].values())
    try:
        for count in _withdraw(job.pk):
            removed += count
            work.progress(removed / total, "Removing the terms")
    finally:
        publish(work.project)
    Job.objects.filter(pk=job.pk).update(result={**result, "undone": True})
    return {"removed": removed}


def _withdraw(job_id: int) -> Iterator[int]:
    """Delete an import's terms a batch at a time, and yield the size of each."""
    # Not by project: that index would be chosen, and sorted afresh for each batch.
    rows, after = Term.objects.filter(job=job_id), 0
    while ids := list(rows.filter(pk__gt=after).order_by("pk").values_list("pk", flat=True)[:BATCH]):
        with _leaving_room():
            rows.filter(pk__range=(ids[0], ids[-1])).delete()
        after = ids[-1]
        yield len(ids)


def describe(job: Job) -> str:
    """Say what an import did, or why it failed."""
    if not (result := job.result):
        return job.message
    added = ", ".join(f"{count:,} to {label}" for label, count in result["added"].items())
    parts = [f"Added {added}." if added else "Added nothing new."]
    if result["known"]:
        parts.append(f"Already there: {result['known']:,}.")
    if result["left_out"]:
        parts.append(f"Left out as too long or misleading: {result['left_out']:,}.")
    return " ".join(parts)
