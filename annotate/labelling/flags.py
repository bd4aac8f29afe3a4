"""Flags: an annotator's note on a post, which waits for a curator."""

from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404

from annotate.blind import hidden_from
from annotate.locks import lock_post, write_transaction
from annotate.models import Flag, Member, Post


def flag_post(member: Member, post: Post, note: str) -> Flag:
    """File a flag. The same note from the same person is a repeat for as long as it is open."""
    flag = {"project": member.project, "post": post, "annotator": member.name, "note": note, "resolved_by": ""}
    with write_transaction():
        lock_post(post.pk)
        return Flag.objects.filter(**flag).first() or Flag.objects.create(**flag)


def visible_flags(member: Member, resolved: bool | None = None) -> QuerySet[Flag]:
    """Return an annotator's own flags, and everyone's to a curator. A note can give labels away, so blindness holds."""
    own = Q(annotator=member.name)
    flags = Flag.objects.filter(own | ~hidden_from(member, "post__") if member.curates else own, project=member.project)
    if resolved is not None:
        flags = flags.exclude(resolved_by="") if resolved else flags.filter(resolved_by="")
    return flags.select_related("post").order_by("-pk")


def resolve_flag(member: Member, pk: int, resolved: bool) -> Flag:
    flag = get_object_or_404(visible_flags(member), pk=pk)
    flag.resolved_by = (flag.resolved_by or member.name) if resolved else ""
    flag.save(update_fields=["resolved_by"])
    return flag
