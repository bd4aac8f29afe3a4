"""A post's history: who changed what, and restoring a version."""

from dataclasses import dataclass

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404

from annotate.access import require
from annotate.blind import is_hidden
from annotate.labelling.adjudication import replace_labels, require_sight
from annotate.models import Annotation, Member, Post, Role, Version
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span


@dataclass(frozen=True)
class Change:
    version: Version
    spans: list[Span]
    added: list[Span]
    removed: list[Span]
    first: bool  # there was no earlier version to compare it with


def post_history(member: Member, post: Post) -> list[Change]:
    """Return the versions, newest first, each against the last from the same hand. Adjudications are one hand."""
    changes = []
    latest: dict[str | None, list[Span]] = {}
    for version in _visible(member, post).order_by("pk"):
        hand = None if version.kind == Version.Kind.ADJUDICATED else version.annotator
        spans, before = version.spans, latest.get(hand, [])
        changes.append(Change(version, spans, _lacking(before, spans), _lacking(spans, before), hand not in latest))
        if version.kind != Version.Kind.CONFLICT:
            latest[hand] = spans
    return changes[::-1]


def restore_version(member: Member, post: Post, version_id: int, as_gold: bool = False) -> Annotation:
    """Make one of the member's own versions their labels again or, for a curator, any version the post's gold."""
    version = get_object_or_404(_visible(member, post), pk=version_id)
    if as_gold:
        require(member, Role.CURATOR)
        require_sight(member, post)
    elif version.annotator != member.name:
        raise PermissionDenied("That version is someone else’s. A curator can make it the post’s gold.")
    return replace_labels(member, post, Labelled(version.spans, version.covers), as_gold)


def _visible(member: Member, post: Post) -> QuerySet[Version]:
    return post.versions.filter(annotator=member.name) if is_hidden(member, post) else post.versions.all()


def _lacking(spans: list[Span], others: list[Span]) -> list[Span]:
    held = {(*span.mark, span.code) for span in spans}
    return [span for span in others if (*span.mark, span.code) not in held]
