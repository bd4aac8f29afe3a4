"""Storing an import of posts: all of it or nothing. All that can be is worked out before the one transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import orjson
from orjson import Fragment

from annotate.blind import set_aside
from annotate.bulk import insert_rows, large_cache, refresh_statistics
from annotate.gold import announce, derived
from annotate.imports.importer import finish
from annotate.imports.posts.checks import GivenCheck, add_checks
from annotate.imports.posts.details import add_source, as_details
from annotate.imports.posts.labels import Joiner, add_suggestions, insert_annotations, insert_versions
from annotate.imports.posts.matching import extent, match, moved_check, moved_labels
from annotate.imports.posts.report import ImportReport
from annotate.imports.vocabularies import store_span_concepts
from annotate.jobs.work import Work
from annotate.locks import lock_project, lock_rows, locking
from annotate.models import Annotation, Import, ImportedPost, Post, State, Suggestion
from annotate.sql import execute
from annotate.suggestions import take_back_put_off
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.formats.account import Notice
from medlabel.formats.options import ReadOptions
from medlabel.formats.post_store import BATCH, BY_MODEL, DETAILS, Labels, PostStore
from medlabel.formats.posts import read_posts
from medlabel.formats.records import Source
from medlabel.text.digest import is_held_out
from medlabel.text.gold import Labelled

_NOTICES = {
    "Posts added under an id that a post with other text has": """
        SELECT file, row FROM new JOIN post USING (n)
        WHERE has_id AND (key IN (SELECT key FROM present) OR n NOT IN (SELECT min(n) FROM post GROUP BY key))""",
    "Posts already in the project, which keep their text as it was read then": """
        SELECT file, row FROM known JOIN post USING (n) JOIN present USING (id) WHERE post.digest != present.digest""",
    "Posts already in the project under another drug, which they keep": """
        SELECT file, row FROM known JOIN post USING (n) JOIN present USING (id)
        WHERE '' NOT IN (post.drug, present.drug) AND lower(post.drug) != lower(present.drug)""",
}
_LACKING = "Labels left out, because the stored post lacks their words"
_POST_FIELDS = ("project", "key", "digest", "held_out", "text", *DETAILS, "duplicate")
_GOLD_FIELDS = ("state", "finished", "gold", "gold_covers", "gold_statements")


def store(work: Work, record: Import, sources: Sequence[Source]) -> None:
    project, report = work.project, ImportReport()
    with _read(work, record, sources, report) as stage:
        work.progress(0.8, f"Storing {len(stage):,} posts")
        _derive_gold(stage)
        matched = match(project, stage)
        with large_cache(), work.commit(final=True):
            lock_project(project.pk)  # one import or undo at a time
            if extent(project) != matched:  # another import or an erasure came between
                matched = match(project, stage)
            after = matched["last"] or 0
            _count(stage, report)
            _insert_posts(record, stage, after)
            _insert_labels(record, stage, report)
            _join_known_posts(record, stage, report)
            _add_checks(record, stage, report)
            store_span_concepts(record, stage.concepts)
            set_aside(project, after)
            take_back_put_off(project)  # the file may give a stored post its drug, or the post that it replies to
            finish(record, report.as_json())
            refresh_statistics(len(stage), Post, Annotation, ImportedPost)
            announce(project.pk)


def _read(work: Work, record: Import, sources: Sequence[Source], report: ImportReport) -> PostStore:
    project = work.project
    work.progress(0, "Reading and checking")
    try:
        return read_posts(
            sources,
            ReadOptions(**record.options),
            list(project.span_classes.values()),
            active=project.classes,
            account=report,
            author_key=project.author_key,
            progress=lambda share: work.progress(0.7 * share),
        )
    except UserError as error:
        Import.objects.filter(pk=record.pk).update(report=report.as_json())
        raise UserError(f"Nothing was imported. {error}") from error


def _derive_gold(stage: PostStore) -> None:
    """Work out the gold that each post has if it proves new."""
    stage.db.execute("CREATE TABLE gold (n INTEGER PRIMARY KEY, state, finished, spans, covers, statements)")
    for batch in stage.batches("SELECT DISTINCT n FROM labels WHERE annotator != ''"):
        rows = []
        for (n,) in batch:
            by_role: dict[bool, list[Labelled]] = {False: [], True: []}
            for labels in (labels for labels in stage.labels(n) if labels.annotator != BY_MODEL):
                by_role[labels.adjudicated].append(Labelled(labels.spans, labels.covers, labels.statements))
            rows.append((n, *derived(by_role[False], next(iter(by_role[True]), None))[1:]))
        stage.db.executemany("INSERT INTO gold VALUES (?, ?, ?, ?, ?, ?)", rows)


def _count(stage: PostStore, report: ImportReport) -> None:
    added, duplicates = stage.db.execute("SELECT count(*), total(duplicate) FROM new").fetchone()
    report.counts = Counter(added=added, known=len(stage) - added, duplicates=int(duplicates))
    for message, query in _NOTICES.items():
        for file, row in stage.db.execute(query):
            report.notice(Notice(file, row, message))


def _insert_posts(record: Import, stage: PostStore, after: int) -> None:
    """Insert the new posts, and note their ids if there are labels. Ids rise from `after` as the rows go in."""
    posts = stage.db.execute(
        f"SELECT key, digest, held_out, text, {', '.join(DETAILS)}, duplicate, ifnull(state, ?), ifnull(finished, 0),"
        " spans, covers, statements FROM new JOIN post USING (n) LEFT JOIN gold USING (n) ORDER BY n",
        [State.OPEN.value],
    )
    insert_rows(Post, (*_POST_FIELDS, *_GOLD_FIELDS), (_post_row(record.project_id, post) for post in posts))
    execute(
        "INSERT INTO annotate_importedpost (cause_id, post_id)"
        " SELECT %(cause)s, id FROM annotate_post WHERE project_id = %(project)s AND id > %(after)s ORDER BY id",
        cause=record.pk,
        project=record.project_id,
        after=after,
    )
    ids = record.posts.order_by("post").values_list("post", flat=True)
    staged = stage.db.execute("SELECT n FROM new ORDER BY n")
    stage.db.execute("CREATE TABLE stored (n INTEGER PRIMARY KEY, id)")
    pairs = ((n, pk) for (n,), pk in zip(staged, ids.iterator(), strict=True))
    if stage.db.execute("SELECT 1 FROM labels UNION ALL SELECT 1 FROM checks LIMIT 1").fetchone():
        stage.db.executemany("INSERT INTO stored VALUES (?, ?)", pairs)


def _post_row(project_id: int, staged: tuple[Any, ...]) -> tuple[Any, ...]:
    key, digest, held_out, text, drug, day, source, author, flag, extra, parent, secondhand = staged[:12]
    duplicate, state, finished, spans, covers, statements = staged[12:]
    return (
        project_id, key, digest, is_held_out(digest) if held_out is None else bool(held_out), text,
        drug, day and date.fromisoformat(day), source, author, None if flag is None else bool(flag),
        extra and Fragment(extra), parent, secondhand, bool(duplicate),
        state, finished, spans and Fragment(spans), covers and Fragment(covers), statements and Fragment(statements),
    )  # fmt: skip


def _json(packed: bytes | str | None) -> Fragment | None:
    return None if packed is None else Fragment(packed)


def _insert_labels(record: Import, stage: PostStore, report: ImportReport) -> None:
    sizes = ", ".join(f"json_array_length(CAST({name} AS TEXT))" for name in ("spans", "statements"))
    query = f"SELECT id, annotator, adjudicated, spans, covers, statements, {sizes} FROM labels JOIN stored USING (n)"
    for batch in stage.batches(f"{query} ORDER BY labels.rowid"):
        annotations, suggestions = [], {}
        for post, annotator, adjudicated, *packed, span_count, statement_count in batch:
            spans, covers, statements = map(_json, packed)
            if annotator == BY_MODEL:
                suggestions[post] = {"spans": spans, "covers": covers, "statements": statements}
            else:
                annotations.append((post, annotator, bool(adjudicated), spans, covers, statements))
                report.counts["spans"] += span_count
                report.counts["statements"] += statement_count or 0
        insert_annotations(record, annotations)
        insert_versions(record, annotations)
        add_suggestions(record, suggestions)
        report.counts.update(annotations=len(annotations), suggestions=len(suggestions))


def _join_known_posts(record: Import, stage: PostStore, report: ImportReport) -> None:
    query = (
        f"SELECT id, n, n IN (SELECT n FROM labels), {', '.join(DETAILS)} FROM known JOIN post USING (n) ORDER BY id"
    )
    for batch in stage.batches(query):
        lock_rows(Post.objects.filter(pk__in=[row[0] for row in batch]))  # as a save locks them
        given = {pk: as_details(values) for pk, _, _, *values in batch}
        add_source(record, {pk: _with_extra(details) for pk, details in given.items()})
        if labelled := {pk: n for pk, n, has_labels, *_ in batch if has_labels}:
            _join_labels(record, stage, report, labelled)


def _with_extra(details: dict[str, Any]) -> dict[str, Any]:
    return {**details, "extra": orjson.loads(details["extra"])} if "extra" in details else details


def _join_labels(record: Import, stage: PostStore, report: ImportReport, staged: dict[int, int]) -> None:
    """Take each stored post's id, and its number in the stage."""
    joiner, suggestions = Joiner(record, report, staged), {}
    shown = {each.pk: each for each in Suggestion.objects.filter(post__in=staged)}
    for pk, stored_text in Post.objects.filter(pk__in=staged).values_list("pk", "text"):
        text, file, row = stage.db.execute("SELECT text, file, row FROM post WHERE n = ?", [staged[pk]]).fetchone()
        for given in stage.labels(staged[pk]):
            labels = given if text == stored_text else moved_labels(given, text, stored_text)
            if lost := _size(given) - _size(labels):
                report.notice(Notice(file, row, _LACKING), lost)
            if labels.annotator != BY_MODEL:
                joiner.join(pk, labels, file, row)
                continue
            suggestions[pk] = {"spans": labels.spans, "covers": labels.covers, "statements": labels.statements}
            before = shown.get(pk, Suggestion())
            report.counts["suggestions"] += (before.spans, before.statements) != (labels.spans, labels.statements)
    joiner.save()
    add_suggestions(record, suggestions)


def _size(labels: Labels) -> int:
    return len(labels.spans) + len(labels.statements or ())


def _add_checks(record: Import, stage: PostStore, report: ImportReport) -> None:
    query = (
        "SELECT coalesce(known.id, stored.id), text, file, row"
        " FROM post LEFT JOIN known USING (n) LEFT JOIN stored USING (n) WHERE n = ?"
    )
    for batch in batches(stage.checks(), BATCH):
        posts = {n: stage.db.execute(query, [n]).fetchone() for n, _ in batch}
        locked = locking(Post.objects.filter(pk__in=[post[0] for post in posts.values()]))
        texts, given = dict(locked.values_list("pk", "text")), []
        for n, signed in batch:
            pk, text, file, row = posts[n]
            check = signed.check if text == texts[pk] else moved_check(signed.check, text, texts[pk])
            if check:
                given.append(GivenCheck(pk, replace(signed, check=check), file, row))
            else:
                report.notice(Notice(file, row, _LACKING))
        add_checks(record, report, given)
