"""What an import adds to posts that the project already has. It never takes anything from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date, datetime
from typing import Any, cast

import orjson

from annotate.bulk import insert_rows, update_rows
from annotate.gold import refresh_gold
from annotate.imports.labels import insert_annotations, insert_suggestions, insert_versions
from annotate.imports.models import Import, Joined
from annotate.imports.report import Report
from annotate.models import Annotation, Post, Status, Suggestion, Version
from medlabel.formats.account import Notice
from medlabel.formats.post_store import BY_MODEL, DETAILS, Labels, PostStore
from medlabel.formats.records import JOINT
from medlabel.text.classes import LABELS
from medlabel.text.spans import Span, filled

_KNOWN = f"""
SELECT id, n IN (SELECT n FROM labels), n, file, row, {", ".join(DETAILS)} FROM post JOIN present USING (digest, key)
WHERE n IN (SELECT n FROM labels) OR drug || source || author != '' OR coalesce(date, side_effect, extra) IS NOT NULL
ORDER BY id
"""
_BLANK = (None, "")
_FROM_STAGE: dict[str, Any] = {"date": date.fromisoformat, "side_effect": bool, "extra": orjson.Fragment}


def join_known_posts(record: Import, stage: PostStore, report: Report) -> None:
    for batch in stage.batches(_KNOWN):
        posts = Post.objects.select_for_update().filter(pk__in=[row[0] for row in batch])  # as a save locks them
        stored = {post["pk"]: post for post in posts.order_by("pk").values("pk", "gold", *DETAILS)}
        filled_in = _fill_blanks(stored, {row[0]: row[5:] for row in batch})
        labelled = {pk: (n, file, row) for pk, has_labels, n, file, row, *_ in batch if has_labels}
        joiner = _Joiner(record, report, list(labelled))
        changed = set(filled_in)
        for pk, (n, file, row) in labelled.items():
            changed.update(pk for labels in stage.labels(n) if joiner.join(stored[pk], labels, file, row))
        joiner.save()
        joined = [(record.pk, pk, filled_in[pk], joiner.replaced[pk]) for pk in changed]
        insert_rows(Joined, ("cause", "post", "filled", "replaced"), joined)


def _fill_blanks(stored: dict[int, dict[str, Any]], given: dict[int, Sequence[Any]]) -> dict[int, list[str]]:
    """Give posts the details that they lack, and return the fields filled in each."""
    filled_in = defaultdict(list)
    for index, name in enumerate(DETAILS):
        ids = [pk for pk, details in given.items() if details[index] not in _BLANK and stored[pk][name] in _BLANK]
        update_rows(Post, name, [(_FROM_STAGE.get(name, str)(given[pk][index]), pk) for pk in ids])
        for pk in ids:
            filled_in[pk].append(name)
    return filled_in


def _marks(spans: Iterable[Span] | None) -> frozenset[tuple[Any, ...]]:
    return frozenset((*span.mark, span.code) for span in spans or ())


class _Joiner:
    """Adds the labels of one batch of posts."""

    def __init__(self, record: Import, report: Report, ids: list[int]) -> None:
        self.record, self.report, self.now = record, report, cast(datetime, record.stored)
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
            self.suggestions.append((pk, labels.spans, labels.covers))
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
        annotation.spans = filled(labels.spans, labels.covers, annotation.spans)
        annotation.covers = [label for label in LABELS if label in labels.covers or label in annotation.covers]
        annotation.annotator, annotation.status, annotation.updated = labels.annotator, Status.DONE, self.now
        annotation.version += 1
        annotation.editor_session = ""  # so that an editor which has the post open meets a conflict
        self.annotations.append(annotation)
        self.report.counts["spans"] += len(labels.spans)
        return True

    def _is_known(self, post: dict[str, Any], labels: Labels, own: Annotation | None) -> bool:
        """Tell whether the post has had these labels. An old file must not undo what was corrected since."""
        marks = _marks(labels.spans)
        if own and own.status == Status.DONE and set(labels.covers) <= set(own.covers):
            versions = [own.spans, *self.history[post["pk"], labels.annotator]]
            if any(marks == _marks(span for span in spans if span.label in labels.covers) for spans in versions):
                return True
        finished = {other.annotator for other in self.current[post["pk"]] if other.status == Status.DONE}
        is_our_gold = not labels.adjudicated and post["gold"] is not None and marks == _marks(post["gold"])
        return is_our_gold and not own and finished.issuperset(labels.annotator.split(JOINT))

    def save(self) -> None:
        for annotation in self.annotations:
            if annotation.pk:
                annotation.save()
        rows = [(a.pk, (a.post_id, a.annotator, a.adjudicated, a.spans, a.covers)) for a in self.annotations]
        insert_annotations(self.record, [row for pk, row in rows if not pk])
        insert_versions(self.record, [row for _, row in rows])
        insert_suggestions(self.record, self.suggestions)
        refresh_gold({annotation.post_id for annotation in self.annotations})
        self.report.counts.update(annotations=len(self.annotations), suggestions=len(self.suggestions))
