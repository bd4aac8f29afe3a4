"""The findings job: read the posts that are new, count those that have changed, and code their phrases."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from django.db.models import Count, Min, Q
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotate.bulk import insert_rows, refresh_statistics
from annotate.jobs.work import Work
from annotate.models import Job, Post
from annotate.posts.batches import id_batches
from findings.mentions.columns import MOST_VALUES
from findings.mentions.editions import EditionFilters, reading_stamp, shown_edition
from findings.mentions.effects import rename_effects
from findings.mentions.jobs import FOLLOW, UPDATE
from findings.mentions.models import ColumnValue, Edition, Mention, Reading, Shift
from findings.mentions.readings import reader_inputs, without_encoder
from findings.mentions.shifts import EditionCounts, shifts_since, tally
from findings.mentions.sources import POST_FIELDS, sources_of
from findings.mentions.writer import MentionWriter
from medlabel.batches import batches, text_batches
from medlabel.progress import Progress, stage
from medlabel.text.statements import KINDS, Statement
from training.concepts.codebook import PhraseUse, store_guesses
from training.readers import reading as readers

_POSTS, _CHARACTERS = 1000, 500_000  # in a batch, at most
_MOST_SOURCES = 200
State = Edition.State
Inputs = dict[int, int]  # by post, the digest of what the reader is given


def update(work: Work) -> dict[str, Any]:
    """Bring the findings up to date with the newest reader and dictionaries."""
    return _run(work, renew=True)


def follow(work: Work) -> dict[str, Any]:
    return _run(work, renew=False)


def _run(work: Work, renew: bool) -> dict[str, Any]:
    started, project = time.process_time(), work.project
    work.progress(0, "Looking for changes")
    # This pass sees all that those jobs were waiting to take in.
    Job.objects.filter(project=project, kind=FOLLOW.name, status=Job.Status.QUEUED, due__isnull=False).delete()
    shown = shown_edition(project.pk)
    edition = _edition_to_fill(work, shown, renew)
    reader = readers.open_reader(project, edition.reader)
    unread, changed, makeshift = _changes(work, edition, reader)
    if makeshift and reader.id == edition.reader and not reader.loaded.notices:
        unread |= makeshift
    # Within one edition, only a language model's new readings can move the counts.
    before = tally(edition) if renew and unread and edition.updated else None
    if unread:
        _read(work, edition, reader, unread, stage(work.progress, 0.02, 0.8))
    _count(work, edition, changed, stage(work.progress, 0.8, 0.85))
    refresh_statistics(len(unread) + len(changed), Mention, Reading, ColumnValue)
    notices = _code(work, edition, stage(work.progress, 0.85, 0.98))
    if shown and shown != edition and shown.updated:
        work.progress(0.98, "Comparing with the earlier findings")
        _count(work, shown, [], stage(work.progress, 0.98, 0.98))
        before = tally(shown)
    _show(work, edition, before, " ".join([*(reader.loaded.notices if unread or makeshift else ()), *notices]))
    _delete_replaced(work)
    posts = Reading.objects.filter(edition=edition).count()
    # The pause before the next job grows with `seconds`. Reading new posts is work that it will not have again.
    seconds = 0 if unread else round(time.process_time() - started, 1)
    return {"posts": posts, "read": len(unread), "notice": edition.notice, "seconds": seconds}


def _edition_to_fill(work: Work, shown: Edition | None, renew: bool) -> Edition:
    """Return the shown edition, unless the posts must be read afresh. A building one goes on where it stopped."""
    project = work.project
    newest = readers.open_reader(project, readers.newest_reader_id(project))
    wanted = {"reader": newest.id, "stamp": reading_stamp(project)}
    editions = Edition.objects.filter(project=project)
    if shown and (editions.filter(pk=shown.pk, **wanted).exists() or not (renew or _lacks_reader(shown))):
        return shown
    with work.commit():
        editions.filter(state=State.BUILDING).exclude(**wanted).update(state=State.REPLACED)
        state = State.BUILDING if shown else State.SHOWN
        edition, _ = editions.get_or_create(
            project=project, state=state, defaults=wanted | {"reader_name": newest.name}
        )
        readers.hold_reader(project, newest.id, shown.reader if shown else None)
    return edition


def _lacks_reader(edition: Edition) -> bool:
    """Whether there are new posts to read, though the reader has gone with an erased post that it had learnt from."""
    if readers.open_reader(edition.project, edition.reader).id == edition.reader:
        return False
    return edition.readings.count() < Post.objects.filter(project=edition.project).count()


def _changes(work: Work, edition: Edition, reader: readers.ProjectReader) -> tuple[Inputs, list[int], Inputs]:
    """Return the posts to read, those only to count again, and those that were read without the encoder."""
    posts = Post.objects.filter(project=work.project)
    unread, changed, makeshift = {}, [], {}
    for ids in batches(list(posts.order_by("pk").values_list("pk", flat=True)), _POSTS):
        batch = list(Post.objects.filter(pk__in=ids).only(*POST_FIELDS).order_by("pk"))
        readings = Reading.objects.filter(edition=edition, post__in=ids)
        stored = {post: digests for post, *digests in readings.values_list("post", "read_from", "counted_from")}
        inputs = reader_inputs(work.project.pk, batch)
        for source in sources_of(work.project.pk, batch):
            post, given = source.post, inputs[source.post.pk]
            read_from, counted_from = stored.get(post.pk, (None, None))
            if read_from == without_encoder(given):
                makeshift[post.pk] = read_from = given
            if read_from is None or (read_from != given and reader.id == edition.reader):
                unread[post.pk] = given
            elif counted_from != source.digest:
                changed.append(post.pk)
        work.progress(0.01)
    return unread, changed, makeshift


def _read(work: Work, edition: Edition, reader: readers.ProjectReader, unread: Inputs, progress: Progress) -> None:
    def each_read() -> Iterator[tuple[Post, list[Statement]]]:
        groups = (list(Post.objects.filter(pk__in=ids).only(*readers.POST_FIELDS)) for ids in _bounded(list(unread)))
        for done, pair in enumerate(reader.read_each(groups)):
            progress(done / len(unread))
            yield pair

    work.progress(0.02, f"Reading the posts with {reader.name}")
    if reader.loaded.notices:
        unread = {pk: without_encoder(inputs) for pk, inputs in unread.items()}
    fields = ["read_from", "counted_from", "model", "statements"]
    for batch in text_batches(each_read(), lambda pair: pair[0].text, _CHARACTERS, _POSTS):
        ids = [post.pk for post, _ in batch]
        names = {pk: each.model for pk, each in readers.language_model_readings([post for post, _ in batch]).items()}
        with work.commit():
            alive = set(Post.objects.filter(pk__in=ids).values_list("pk", flat=True))  # one may have been erased
            rows = [
                (edition.pk, post.pk, unread[post.pk], 0, names.get(post.pk, reader.name), statements)
                for post, statements in batch
                if post.pk in alive
            ]
            insert_rows(Reading, ["edition", "post", *fields], rows, unique=["post", "edition"], update=fields)
        _write(work, edition, ids)


def _count(work: Work, edition: Edition, changed: Sequence[int], progress: Progress) -> None:
    posts = sorted({*changed, *edition.readings.filter(stale=True).values_list("post", flat=True)})
    done = 0
    for ids in _bounded(posts):
        progress(done / len(posts))
        _write(work, edition, ids)
        done += len(ids)


def _write(work: Work, edition: Edition, post_ids: Sequence[int]) -> None:
    # The readings are loaded first, so that a decision made meanwhile is either seen or leaves its posts stale.
    readings = list(Reading.objects.filter(edition=edition, post__in=post_ids))
    MentionWriter(work.project).write(readings, work.commit)


def _bounded(post_ids: Sequence[int]) -> Iterator[list[int]]:
    """Cut the posts into batches that are bounded by their text."""
    for ids in batches(post_ids, _POSTS):
        yield from map(list, id_batches(Post.objects.filter(pk__in=ids), _POSTS, _CHARACTERS))


def _code(work: Work, edition: Edition, progress: Progress) -> list[str]:
    """Code the phrases of the counted statements, and return what the coder had to do without."""
    work.progress(0.85, "Coding the effects")
    mentions = Mention.objects.filter(edition=edition, counted=True, kind__in=KINDS, own_code="").exclude(phrase="")
    # Held-out posts and copies of a text put nothing in the review queue.
    reviewable = Q(post__held_out=False, post__duplicate=False)
    groups = mentions.values_list("phrase").annotate(
        example=Coalesce(Min("post", filter=reviewable), Min("post")),
        posts=Count("post", distinct=True, filter=reviewable),
    )
    uses = {phrase: PhraseUse(example, posts) for phrase, example, posts in groups}
    notices = store_guesses(work.project, uses, whole=True, commit=work.commit, progress=progress)
    rename_effects(work.project)
    return notices


def _show(work: Work, edition: Edition, before: EditionCounts | None, notice: str) -> None:
    _count(work, edition, [], stage(work.progress, 0.99, 0.99))
    shifts = shifts_since(before, edition) if before else []
    edition.state, edition.updated, edition.notice = State.SHOWN, timezone.now(), notice
    edition.filters = asdict(_filters(edition))
    with work.commit(final=work.job.kind in (UPDATE.name, FOLLOW.name)):  # a report's job has more to do
        others = Edition.objects.filter(project=work.project, state=State.SHOWN).exclude(pk=edition.pk)
        # A dropped serious report stays on show through later readers, until a curator has seen it.
        earlier = Shift.objects.filter(edition__project=work.project)
        earlier.filter(report__isnull=False).update(edition=edition)
        if before:
            earlier.filter(report__isnull=True).delete()
        if others.update(state=State.REPLACED):
            readers.hold_reader(work.project, edition.reader)
        edition.save(update_fields=["state", "updated", "notice", "filters"])
        alive = Post.objects.only("pk").in_bulk({shift.post_id for shift in shifts})
        Shift.objects.bulk_create(shift for shift in shifts if shift.post_id in alive)


def _filters(edition: Edition) -> EditionFilters:
    readings = edition.readings.filter(left_out="")
    sources = readings.exclude(source="").values_list("source").annotate(posts=Count("post")).order_by("-posts")
    columns = ColumnValue.objects.filter(project=edition.project_id).values_list("column")
    few = columns.annotate(values=Count("value", distinct=True)).filter(values__lte=MOST_VALUES)
    return EditionFilters(
        sources=sorted(source for source, _ in sources[:_MOST_SOURCES]),
        columns=sorted(column for column, _ in few),
        dates=readings.filter(date__isnull=False).exists(),
        authors=Post.objects.filter(project=edition.project_id).exclude(author="").exists(),
        readers=sorted(readings.exclude(model="").values_list("model", flat=True).distinct()),
    )


def _delete_replaced(work: Work) -> None:
    """Go a batch at a time, so that people can keep saving."""
    for edition in Edition.objects.filter(project=work.project, state=State.REPLACED):
        for ids in batches(list(edition.readings.values_list("post", flat=True)), _POSTS):
            with work.commit():
                Mention.objects.filter(edition=edition, post__in=ids).delete()
                edition.readings.filter(post__in=ids).delete()
        edition.delete()
