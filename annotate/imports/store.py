"""Moving a staged import into the project. All that can be is worked out before the one transaction."""

from collections import Counter
from datetime import date
from typing import Any

from django.db.models import Count, Max
from django.utils import timezone
from orjson import Fragment

from annotate.blind import set_aside
from annotate.bulk import insert_rows, large_cache
from annotate.concepts.lookup import add_concepts, concept_names
from annotate.gold import announce, derived
from annotate.imports.existing_posts import join_known_posts
from annotate.imports.labels import insert_annotations, insert_suggestions, insert_versions
from annotate.imports.models import Import
from annotate.imports.report import Report
from annotate.jobs.work import Work
from annotate.models import Post, Project, State
from medlabel.formats.account import Notice
from medlabel.formats.post_store import BY_MODEL, DETAILS, PostStore
from medlabel.text.digest import is_held_out
from medlabel.text.gold import Labelled

_SCHEMA = """
CREATE TABLE gold (n INTEGER PRIMARY KEY, state, finished, spans, covers, statements);
CREATE TABLE present (id INTEGER PRIMARY KEY, key, digest);
"""
_NEW = """
DROP TABLE IF EXISTS new;
CREATE INDEX IF NOT EXISTS present_by_text ON present (digest, key);
CREATE TABLE new (n INTEGER PRIMARY KEY, duplicate, id);
INSERT INTO new (n, duplicate)
    SELECT n, digest IN (SELECT digest FROM present) OR n > min(n) OVER (PARTITION BY digest)
    FROM post WHERE (digest, key) NOT IN (SELECT digest, key FROM present);
"""
_SAME_ID = """
SELECT file, row FROM post WHERE n IN (SELECT n FROM new)
    AND (key IN (SELECT key FROM present) OR n NOT IN (SELECT min(n) FROM post GROUP BY key))
"""
_POST_FIELDS = ("project", "key", "digest", "held_out", "text", *DETAILS, "duplicate")


def store(work: Work, record: Import, stage: PostStore, report: Report) -> None:
    project = work.project
    stage.db.executescript(_SCHEMA)
    _derive_gold(stage)
    extent = _match(project, stage, report)
    with large_cache(), work.commit():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # one import at a time
        if _extent(project) != extent:  # another import or an erasure came between
            extent = _match(project, stage, report)
        record.stored, record.after_post = timezone.now(), extent["last"] or 0
        _insert_posts(project, stage)
        record.last_post = _learn_ids(project, stage, record.after_post)
        _insert_labels(record, stage, report)
        join_known_posts(record, stage, report)
        _add_concepts(record, {code: name or code for code, name in stage.concepts.items()})
        set_aside(project, record.after_post)
        for file, row in stage.db.execute("SELECT * FROM same_id"):
            report.notice(Notice(file, row, "Posts added under an id that a post with other text has"))
        record.report = report.as_json()
        record.save()
        announce(project.pk)


def _derive_gold(stage: PostStore) -> None:
    """Work out the gold that each post has if it proves new."""
    for batch in stage.batches("SELECT DISTINCT n FROM labels WHERE annotator != ''"):
        rows = []
        for (n,) in batch:
            people = [labels for labels in stage.labels(n) if labels.annotator != BY_MODEL]
            own = [Labelled(labels.spans, labels.covers) for labels in people if not labels.adjudicated]
            settled = next((Labelled(labels.spans, labels.covers) for labels in people if labels.adjudicated), None)
            rows.append((n, *derived(own, settled)[1:]))
        stage.db.executemany("INSERT INTO gold VALUES (?, ?, ?, ?, ?, ?)", rows)


def _extent(project: Project) -> dict[str, Any]:
    return Post.objects.filter(project=project).aggregate(count=Count("pk"), last=Max("pk"))


def _match(project: Project, stage: PostStore, report: Report) -> dict[str, Any]:
    """Find which staged posts are new, and return the extent of the project for which that holds."""
    extent = _extent(project)
    stage.db.execute("DELETE FROM present")
    posts = Post.objects.filter(project=project).values_list("pk", "key", "digest")
    for batch in stage.batches("SELECT key, digest FROM post") if extent["count"] else ():
        keys, digests = zip(*batch, strict=True)
        found = [*posts.filter(key__in=keys), *posts.filter(digest__in=digests)]
        stage.db.executemany("INSERT OR IGNORE INTO present VALUES (?, ?, ?)", found)
    stage.db.executescript(f"{_NEW} DROP TABLE IF EXISTS same_id; CREATE TABLE same_id AS {_SAME_ID}")
    added, duplicates = stage.db.execute("SELECT count(*), total(duplicate) FROM new").fetchone()
    report.counts = Counter(added=added, known=len(stage) - added, duplicates=int(duplicates))
    return extent


def _insert_posts(project: Project, stage: PostStore) -> None:
    posts = stage.db.execute(
        f"SELECT key, digest, text, {', '.join(DETAILS)}, duplicate, state, finished, spans, covers"
        " FROM new JOIN post USING (n) LEFT JOIN gold USING (n) ORDER BY n"
    )
    project_id, unlabelled = project.pk, State.OPEN.value
    rows = (
        (
            *(project_id, key, digest, is_held_out(digest), text, drug, day and date.fromisoformat(day), source),
            *(author, None if flag is None else bool(flag), extra and Fragment(extra), *reply, bool(copy)),
            *(state or unlabelled, done or 0, spans and Fragment(spans), covers and Fragment(covers)),
        )
        for key, digest, text, drug, day, source, author, flag, extra, *reply, copy, state, done, spans, covers in posts
    )
    insert_rows(Post, (*_POST_FIELDS, "state", "finished", "gold", "gold_covers"), rows)


def _learn_ids(project: Project, stage: PostStore, after: int) -> int:
    """Note the keys that the labelled new posts got, and return the last new post's. Keys rise as rows go in."""
    ids = Post.objects.filter(project=project, pk__gt=after).order_by("pk").values_list("pk", flat=True)
    staged = stage.db.execute("SELECT n, n IN (SELECT n FROM labels) FROM new ORDER BY n")
    pairs = [(pk, n) for pk, (n, labelled) in zip(ids.iterator(), staged, strict=True) if labelled]
    stage.db.executemany("UPDATE new SET id = ? WHERE n = ?", pairs)
    return ids.last() or after


def _add_concepts(record: Import, names: dict[str, str]) -> None:
    if names:
        record.concepts = list(names.keys() - concept_names(record.project, names).keys())
        add_concepts(record.project, names)


def _insert_labels(record: Import, stage: PostStore, report: Report) -> None:
    query = (
        "SELECT id, annotator, adjudicated, spans, covers, json_array_length(CAST(spans AS TEXT))"
        " FROM labels JOIN new USING (n) ORDER BY labels.rowid"
    )
    for batch in stage.batches(query):
        annotations, suggestions = [], []
        for post, annotator, adjudicated, spans, covers, size in batch:
            if annotator == BY_MODEL:
                suggestions.append((post, Fragment(spans), Fragment(covers)))
            else:
                annotations.append((post, annotator, bool(adjudicated), Fragment(spans), Fragment(covers)))
                report.counts["spans"] += size
        insert_annotations(record, annotations)
        insert_versions(record, annotations)
        insert_suggestions(record, suggestions)
        report.counts.update(annotations=len(annotations), suggestions=len(suggestions))
