"""What an import adds to posts that the project already has. It never takes anything from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

import orjson

from annotate.bulk import insert_rows
from annotate.formats.records import JOINT, Notice
from annotate.gold import refresh_gold
from annotate.imports.models import Import, Joined
from annotate.imports.staging import BY_MODEL, DETAILS, Labels, Stage
from annotate.models import Annotation, Post, Status, Suggestion, Version
from annotate.text.classes import LABELS
from annotate.text.spans import filled, from_rows

_KNOWN = f"""
SELECT id, n, file, row, {", ".join(DETAILS)} FROM post JOIN present USING (digest, key)
WHERE n IN (SELECT n FROM labels) OR drug || source || author != '' OR coalesce(date, side_effect, extra) IS NOT NULL
ORDER BY id
"""


def join_known_posts(record: Import, stage: Stage, now: datetime) -> None:
    for batch in stage.batches(_KNOWN):
        ids = [row[0] for row in batch]
        posts = Post.objects.select_for_update().filter(pk__in=ids).order_by("pk")  # as a save does
        stored = {post["pk"]: post for post in posts.values("pk", "gold", *DETAILS)}
        brought = {pk: stage.labels(n) for pk, n, *_ in batch}
        joiner = _Joiner(record, stage, now, [pk for pk in ids if brought[pk]])
        joined = []
        for pk, _, file, row, *details in batch:
            blanks = _fill_blanks(stored[pk], details)
            news = [joiner.join(stored[pk], labels, file, row) for labels in brought[pk]]
            if blanks or any(news):
                joined.append((record.pk, pk, blanks, joiner.replaced[pk]))
        joiner.save()
        insert_rows(Joined, ("cause", "post", "filled", "replaced"), joined)


def _fill_blanks(post: dict[str, Any], details: Sequence[Any]) -> list[str]:
    given = dict(zip(DETAILS, details, strict=True))
    news = {name: value for name, value in given.items() if value not in (None, "") and post[name] in (None, "")}
    if "extra" in news:
        news["extra"] = orjson.loads(news["extra"])
    if news:
        Post.objects.filter(pk=post["pk"]).update(**news)
    return list(news)


def _marks(spans: Iterable[Sequence[Any]] | None) -> frozenset[tuple[Any, ...]]:
    return frozenset((*span[:3], span[4] if len(span) > 4 else "") for span in spans or ())


class _Joiner:
    """Adds the labels of one batch of posts."""

    def __init__(self, record: Import, stage: Stage, now: datetime, ids: list[int]) -> None:
        self.record, self.report, self.now = record, stage.report, now
        self.current: dict[int, list[Annotation]] = defaultdict(list)
        for annotation in Annotation.objects.filter(post__in=ids):
            self.current[annotation.post_id].append(annotation)
        self.history: dict[tuple[int, str], list[Any]] = defaultdict(list)
        versions = Version.objects.filter(post__in=ids).exclude(kind=Version.Kind.CONFLICT)
        for post_id, annotator, spans in versions.values_list("post", "annotator", "spans"):
            self.history[post_id, annotator].append(spans)
        self.suggested = dict(Suggestion.objects.filter(post__in=ids).values_list("post", "spans"))
        self.replaced: dict[int, list[dict[str, Any]]] = defaultdict(list)
        self.annotations: list[Annotation] = []
        self.suggestions: list[tuple[Any, ...]] = []

    def join(self, post: dict[str, Any], labels: Labels, file: str, row: int | str) -> bool:
        """Take the labels unless they are nothing new, and return whether they were taken."""
        pk = post["pk"]
        if labels.annotator == BY_MODEL:
            if self.suggested.get(pk) is not None and _marks(self.suggested[pk]) == _marks(labels.spans):
                return False
            self.suggestions.append((self.record.project_id, pk, labels.spans, labels.covers, self.record.model_name))
            return True
        same_role = [other for other in self.current[pk] if other.adjudicated == labels.adjudicated]
        own = next((other for other in same_role if labels.adjudicated or other.annotator == labels.annotator), None)
        if self._is_known(post, labels, own):
            return False
        annotation = own or Annotation(project_id=self.record.project_id, post_id=pk, adjudicated=labels.adjudicated)
        if own:
            kept = ("id", "annotator", "status", "spans", "covers", "updated")
            self.replaced[pk].append({name: getattr(own, name) for name in kept})
        if annotation.status == Status.DONE:
            self.report.notice(Notice(file, row, "Annotations updated, with their earlier version kept in the history"))
        annotation.spans = filled(labels.spans, labels.covers, from_rows(annotation.spans))
        annotation.covers = [label for label in LABELS if label in labels.covers or label in annotation.covers]
        annotation.annotator, annotation.status, annotation.updated = labels.annotator, Status.DONE, self.now
        annotation.version += 1
        self.annotations.append(annotation)
        self.report.counts["spans"] += len(labels.spans)
        return True

    def _is_known(self, post: dict[str, Any], labels: Labels, own: Annotation | None) -> bool:
        """Tell whether the post has had these labels. An old file must not undo what was corrected since."""
        marks = _marks(labels.spans)
        if own and own.status == Status.DONE and set(labels.covers) <= set(own.covers):
            versions = [own.spans, *self.history[post["pk"], labels.annotator]]
            if any(marks == _marks(span for span in spans if span[2] in labels.covers) for spans in versions):
                return True
        finished = {other.annotator for other in self.current[post["pk"]] if other.status == Status.DONE}
        is_our_gold = not labels.adjudicated and post["gold"] is not None and marks == _marks(post["gold"])
        return is_our_gold and not own and finished.issuperset(labels.annotator.split(JOINT))

    def save(self) -> None:
        new = [annotation for annotation in self.annotations if not annotation.pk]
        for annotation in self.annotations:
            if annotation.pk:
                annotation.save()
        Annotation.objects.bulk_create(new)
        versions = [
            (a.post_id, a.annotator, Version.Kind.IMPORTED, a.spans, a.covers, self.now) for a in self.annotations
        ]
        insert_rows(Version, ("post", "annotator", "kind", "spans", "covers", "created"), versions)
        fields = ("project", "post", "spans", "covers", "model")
        insert_rows(Suggestion, fields, self.suggestions, unique=("post",), update=fields[2:])
        refresh_gold({annotation.post_id for annotation in self.annotations})
        self.report.counts.update(annotations=len(self.annotations), suggestions=len(self.suggestions))
