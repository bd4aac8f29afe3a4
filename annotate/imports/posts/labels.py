"""Imported annotations and suggestions.

Each annotation is a version in its post's history, and what stands follows from its versions. Of a model's labels, the
latest import to give a post some decides what is suggested.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from django.db.models import Max, Q
from django.utils import timezone

from annotate.bulk import insert_rows
from annotate.gold import refresh_gold
from annotate.imports.posts.report import ImportReport
from annotate.models import Annotation, Import, ImportedLabels, Status, Suggestion, Version
from medlabel.formats.account import Notice
from medlabel.formats.post_store import Labels
from medlabel.formats.records import JOINT
from medlabel.text.gold import Labelled, agreed
from medlabel.text.layers import layered_labels

Kind = Version.Kind
Owner = tuple[int, str | None]  # a post, and an annotator or None for its adjudication

_FIELDS = ("post", "annotator", "adjudicated", "spans", "covers", "statements")
_KEPT_ASIDE = "Annotations put only in their post's history, because they would replace work that was done here"
_UPDATED = "Annotations updated, with their earlier version kept in the history"

_SUGGESTED = ("spans", "covers", "statements")


def insert_annotations(record: Import, rows: Sequence[tuple[Any, ...]]) -> None:
    """Each row gives a post, an annotator, whether it is an adjudication, and the spans, covers and statements."""
    same = (record.project_id, Status.DONE.value, 1)
    insert_rows(Annotation, (*_FIELDS, "project", "status", "version"), [(*row, *same) for row in rows])


def insert_versions(record: Import, rows: Sequence[tuple[Any, ...]], kind: str = Kind.IMPORTED.value) -> None:
    """Take rows as `insert_annotations` does. Their posts must be new or locked."""
    after = Version.objects.aggregate(last=Max("pk"))["last"] or 0
    insert_rows(Version, (*_FIELDS, "kind"), [(*row, kind) for row in rows])
    _hold(record, Version.objects.filter(post__in={row[0] for row in rows}, pk__gt=after).values_list("post", "pk"))


def _hold(record: Import, versions: Iterable[tuple[int, int]]) -> None:
    insert_rows(ImportedLabels, ("cause", "post", "version"), [(record.pk, *version) for version in versions])


def _owner(post_id: int, annotator: str, adjudicated: bool) -> Owner:
    return post_id, None if adjudicated else annotator


def _holds(whole: Labelled, part: Labelled) -> bool:
    """Tell whether `whole` covers all that `part` does, and says the same of it."""
    covered = set(part.covers) <= set(whole.covers) and (part.statements is None or whole.statements is not None)
    return covered and not _contradicts(whole, part)


def _contradicts(one: Labelled, other: Labelled) -> bool:
    """A file that gives no concept for a span or statement does not contradict one that it has here."""
    shared = set(one.covers) & set(other.covers)
    own, given = ({span.mark: span.code for span in each.spans if span.label in shared} for each in (one, other))
    if own.keys() != given.keys() or any(code not in ("", own[mark]) for mark, code in given.items()):
        return True
    if one.statements is None or other.statements is None:
        return False
    codes = {(each.claim, each.code) for each in one.statements}
    recoded = any(each.code and (each.claim, each.code) not in codes for each in other.statements)
    return recoded or not agreed([Labelled((), (), one.statements), Labelled((), (), other.statements)])


class _History:
    """The annotations of some posts, with their versions."""

    def __init__(self, post_ids: Collection[int]) -> None:
        self.annotations: dict[int, dict[str | None, Annotation]] = defaultdict(dict)
        for each in Annotation.objects.filter(post__in=post_ids):
            self.annotations[each.post_id][None if each.adjudicated else each.annotator] = each
        self.versions: dict[Owner, list[Version]] = defaultdict(list)
        for version in Version.objects.filter(post__in=post_ids).exclude(kind=Kind.DRAFT).order_by("pk"):
            self.versions[_owner(version.post_id, version.annotator, version.is_adjudication)].append(version)

    def annotation(self, owner: Owner) -> Annotation | None:
        return self.annotations[owner[0]].get(owner[1])

    def in_force(self, owner: Owner) -> list[Version]:
        """Return the last version that a person made, if any, and those imported since."""
        applied = [version for version in self.versions[owner] if version.kind not in Version.UNAPPLIED]
        return applied[max((at for at, each in enumerate(applied) if each.kind != Kind.IMPORTED), default=0) :]

    def persons(self, owner: Owner) -> Labelled | None:
        return next((version.labels for version in self.in_force(owner) if version.kind != Kind.IMPORTED), None)

    def is_unfinished(self, owner: Owner) -> bool:
        own = self.annotation(owner)
        return own is not None and (own.draft is not None or own.status != Status.DONE)

    def standing(self, owner: Owner) -> Labelled:
        """A later import replaces an earlier one in what it covers, and none replaces what a person has covered."""
        labels = Labelled([], [])
        for version in self.in_force(owner):
            labels = layered_labels(version.labels, labels)
        return layered_labels(self.persons(owner) or Labelled([], []), labels)

    def update(self, owner: Owner) -> None:
        """Bring a stored annotation in line with its versions."""
        own, versions, labels = self.annotation(owner), self.in_force(owner), self.standing(owner)
        if own and not versions:
            own.delete()
        elif own and (labels != own.labels or own.annotator != versions[-1].annotator):
            own.spans, own.covers, own.statements = labels.spans, labels.covers, labels.statements
            own.annotator = versions[0 if self.persons(owner) else -1].annotator
            own.version, own.updated = own.version + 1, timezone.now()
            own.editor_session = ""  # so that an editor which has the post open meets a conflict
            own.save()


class Joiner:
    """Adds imported annotations to one batch of stored posts, which must be locked."""

    def __init__(self, record: Import, report: ImportReport, post_ids: Collection[int]) -> None:
        self.record, self.report, self.history = record, report, _History(post_ids)
        self.imported = set(ImportedLabels.objects.filter(post__in=post_ids).values_list("version", flat=True))
        self.held: set[tuple[int, int]] = set()
        self.rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)

    def join(self, post_id: int, given: Labels, file: str, row: int | str) -> None:
        owner = _owner(post_id, given.annotator, given.adjudicated)
        labels = Labelled(given.spans, given.covers, given.statements)
        if (known := self._known(owner, labels)) is not None:
            self.held.update((post_id, version.pk) for version in known if version.pk in self.imported)
            return
        values = (post_id, given.annotator, given.adjudicated, given.spans, given.covers, given.statements)
        if self._would_override(owner, labels):
            self.report.notice(Notice(file, row, _KEPT_ASIDE))
            self.rows["aside"].append(values)
            return
        self.report.counts.update(annotations=1, spans=len(given.spans), statements=len(given.statements or ()))
        if self.history.annotation(owner):
            self.report.notice(Notice(file, row, _UPDATED))
        self.rows["changed" if self.history.annotation(owner) else "new"].append(values)

    def _known(self, owner: Owner, labels: Labelled) -> list[Version] | None:
        """Return the versions by which the post has had these labels. An old file must not undo a correction."""
        for version in reversed(self.history.versions[owner]):
            if (version.kind != Kind.CONFLICT or version.pk in self.imported) and _holds(version.labels, labels):
                return [version]
        post_id, annotator = owner
        # An export names those who agree on a post's gold as one annotator.
        names = [annotator] if annotator is None or self.history.annotation(owner) else annotator.split(JOINT)
        found = [self.history.annotation((post_id, name)) for name in names]
        done = [each.labels for each in found if each and each.status == Status.DONE]
        if len(done) == len(names) and (joint := agreed(done)) and _holds(joint, labels):
            return [version for name in names for version in self.history.in_force((post_id, name))]
        return None

    def _would_override(self, owner: Owner, labels: Labelled) -> bool:
        history, (post_id, annotator) = self.history, owner
        own, persons = history.annotation(owner), history.persons(owner)
        if history.is_unfinished(owner) or (own and not history.in_force(owner)):
            return True
        if persons:
            return _contradicts(persons, labels)
        if annotator is not None:
            return False
        # An adjudication may settle a dispute, but not replace gold that people made here.
        done = {name: each.labels for name, each in history.annotations[post_id].items() if each.status == Status.DONE}
        gold = None if own or not done else agreed(list(done.values()))
        return gold is not None and not _holds(labels, gold) and any(history.persons((post_id, name)) for name in done)

    def save(self) -> None:
        new, changed = self.rows["new"], self.rows["changed"]
        _hold(self.record, self.held)
        insert_annotations(self.record, new)
        insert_versions(self.record, [*new, *changed])
        insert_versions(self.record, self.rows["aside"], Kind.CONFLICT.value)
        history = _History({row[0] for row in changed})
        for post_id, annotator, adjudicated, *_ in changed:
            history.update(_owner(post_id, annotator, adjudicated))
        refresh_gold({row[0] for row in (*new, *changed)})


def held_alone(record: Import, field: str) -> Q:
    """Match the versions or checks that the import holds, and no other does."""
    rows = ImportedLabels.objects.filter(**{f"{field}__isnull": False})
    others = rows.filter(cause__project=record.project_id).exclude(cause=record)
    return Q(pk__in=rows.filter(cause=record).values(field)) & ~Q(pk__in=others.values(field))


def remove_annotations(record: Import, post_ids: Collection[int]) -> None:
    """Take the import's versions from posts that stay. Labels that someone is in the middle of correcting stay."""
    history = _History(post_ids)
    holders = ImportedLabels.objects.filter(post__in=post_ids).values_list("version", flat=True)
    going = set(holders.filter(cause=record)) - set(holders.exclude(cause=record))
    deleted: list[int] = []
    for owner, versions in list(history.versions.items()):
        unfinished = history.is_unfinished(owner)
        gone = {each.pk for each in versions if each.pk in going and not (unfinished and each.kind == Kind.IMPORTED)}
        counted = any(version.pk in gone for version in history.in_force(owner))
        history.versions[owner] = [version for version in versions if version.pk not in gone]
        deleted += gone
        if counted:
            history.update(owner)
    Version.objects.filter(pk__in=deleted).delete()
    refresh_gold(post_ids)


def add_suggestions(record: Import, given: Mapping[int, Mapping[str, Any]]) -> None:
    """Take each post's spans, covers and statements."""
    _write_suggestions(record.project_id, [(pk, record.model_name, labels) for pk, labels in given.items()])
    insert_rows(ImportedLabels, ("cause", "post", "suggestion"), [(record.pk, *entry) for entry in given.items()])


def remove_suggestions(record: Import, post_ids: Collection[int]) -> None:
    """Put back those of another import. What a model has written since is left alone."""
    shown = Suggestion.objects.filter(post__in=post_ids, model=record.model_name).values_list("post", flat=True)
    rows: dict[int, tuple[int, str, Any]] = {pk: (pk, "", {"covers": []}) for pk in shown}
    others = ImportedLabels.objects.filter(post__in=rows, suggestion__isnull=False).exclude(cause=record)
    for pk, cause, labels in others.order_by("pk").values_list("post", "cause", "suggestion"):
        rows[pk] = (pk, Import(pk=cause).model_name, labels)
    _write_suggestions(record.project_id, list(rows.values()))


def _write_suggestions(project_id: int, rows: list[tuple[int, str, Mapping[str, Any]]]) -> None:
    changing = (*_SUGGESTED, "model", "tagged_with", "read_with")
    values = [(pk, project_id, *map(labels.get, _SUGGESTED), model, "", "") for pk, model, labels in sorted(rows)]
    insert_rows(Suggestion, ("post", "project", *changing), values, unique=("post",), update=changing)
