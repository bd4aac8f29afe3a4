"""A post's history: who changed what, and restoring a version."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from annotate.access import require
from annotate.blind import is_hidden
from annotate.labelling.adjudication import replace_labels, require_sight
from annotate.labelling.changes import Change, are_alike, changes_of
from annotate.models import Annotation, Member, Post, Role, Status, Version
from medlabel.text.gold import Labelled


@dataclass(frozen=True)
class HistoryEntry:
    change: Change
    current: bool  # its author's labels, or the adjudication, as they stand
    gold: bool  # the post's gold is exactly this


def post_history(member: Member, post: Post) -> list[HistoryEntry]:
    """Return the versions that the member may see, newest first."""
    done = post.annotations.filter(status=Status.DONE)
    standing = {None if each.adjudicated else each.annotator: each.labels for each in done}
    gold = None
    if post.gold is not None and not is_hidden(member, post):
        gold = Labelled(post.gold, post.gold_covers or (), post.gold_statements)
    settled = None in standing
    entries = []
    for change in reversed(changes_of(_visible(member, post).order_by("pk"))):
        version = change.version
        author = None if version.is_adjudication else version.annotator
        current = version.kind not in Version.UNAPPLIED and standing.pop(author, None) is not None
        is_gold = current and gold is not None and (author is None if settled else are_alike(gold, version.labels))
        entries.append(HistoryEntry(change, current, is_gold))
    return entries


def restore_version(
    member: Member, post: Post, version_id: int, as_gold: bool = False, version: int | None = None
) -> Annotation:
    """Make one of the member's own versions their labels again or, for a curator, any version the post's gold.

    `version` is that of the annotation, or the adjudication, which the member saw and means to replace.
    """
    restored = get_object_or_404(_visible(member, post), pk=version_id)
    if as_gold:
        require(member, Role.CURATOR)
        require_sight(member, post)
    elif restored.annotator != member.name:
        raise PermissionDenied("That version is someone else’s. A curator can make it the post’s gold.")
    elif restored.is_adjudication:
        raise PermissionDenied("That version is an adjudication, made with the others’ labels in view. Make it gold.")
    return replace_labels(member, post, restored.labels, as_gold, version)


def _visible(member: Member, post: Post) -> QuerySet[Version]:
    """An annotator's unfinished work is theirs alone, or a second annotator could copy it unnoticed."""
    own = Q(annotator=member.name)
    if is_hidden(member, post):
        return post.versions.filter(own)
    shared = ~Q(kind__in=Version.UNAPPLIED)
    return post.versions.filter(own | shared | Q(adjudicated=True) if member.curates else own | shared)
