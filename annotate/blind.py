"""Double labelling: which posts are set aside for it, and who may see their labels."""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotate.bulk import refresh_statistics
from annotate.locks import lock_project
from annotate.models import Annotation, Member, Post, Project, State, StatementCheck, Status
from annotate.sql import rows
from medlabel.batches import batches
from medlabel.text.digest import digest

_UNFINISHED = (State.OPEN, State.HALF)


@transaction.atomic
def set_aside(project: Project, after_id: int = 0) -> None:
    """Bring the double-labelled share in line with the project's setting and members.

    An import passes the last post id before its own, so that it costs no more in a large project.
    """
    lock_project(project.pk)
    percent = project.double_percent if Member.objects.filter(project=project).count() > 1 else 0
    # The digest's last digit decides what is held out, and the two before it decide this.
    posts = Post.objects.filter(project=project, pk__gt=after_id).alias(draw=F("digest") % 1000)
    if percent:
        # Nobody who has met a text, and so its suggestions, could label it blind. Of equal texts, only the first is.
        copies = Post.objects.filter(project=project, digest=OuterRef("digest"))
        met = ~Q(state=State.OPEN) | ~Q(claimed_by="")
        for table in (Annotation, StatementCheck):
            met |= Q(Exists(table.objects.filter(post=OuterRef("pk"))))
        ruled_out = Exists(copies.filter(Q(pk__lt=OuterRef("pk")) | met))
        added = posts.filter(~ruled_out, draw__lt=percent * 10, double=False, duplicate=False).update(double=True)
        refresh_statistics(0 if after_id else added, Post)  # an import does it for all that it brings
    if not after_id:
        released = posts.filter(double=True, draw__gte=percent * 10)
        released.filter(state=State.OPEN).update(double=False)
        released.filter(state=State.HALF).update(double=False, state=State.GOLD)


def hidden_from(member: Member, via: str = "") -> Q:
    """Match the posts whose suggestions, gold and other people's labels this member must not see.

    Those have the text of a double-labelled post that the member has not finished; for a curator, only until two
    others have. `via` is the path from the queried table to the post, such as "post__".
    """
    return Q(Exists(_blind_for(member).filter(digest=OuterRef(f"{via}digest"))))


def hidden_posts(member: Member) -> QuerySet | None:
    """Return the ids of the same posts as a subquery, or None if there are none. It suits a query of many rows."""
    blind, posts = _blind_for(member), Post.objects.filter(project=member.project_id)
    return posts.filter(digest__in=blind.values("digest")).values("pk") if blind.exists() else None


def _blind_for(member: Member) -> QuerySet[Post]:
    finished = Annotation.objects.filter(post=OuterRef("pk"), annotator=member.name, status=Status.DONE)
    blind = _double_labelled(member.project_id).filter(~Exists(finished))
    return blind.filter(state__in=_UNFINISHED) if member.curates else blind


def still_blind(project_id: int, via: str = "") -> Q:
    """Match the posts whose text still waits for a blind annotator, for output that any member may come to see."""
    return Q(Exists(_double_labelled(project_id).filter(digest=OuterRef(f"{via}digest"), state__in=_UNFINISHED)))


def _double_labelled(project_id: int) -> QuerySet[Post]:
    return Post.objects.filter(project=project_id, double=True)


def is_hidden(member: Member, post: Post) -> bool:
    twin = 'SELECT 1 FROM annotate_post WHERE project_id = %(project)s AND digest = %(digest)s AND "double" LIMIT 1'
    if not (post.double or rows(twin, project=post.project_id, digest=post.digest)):
        return False
    return _blind_for(member).filter(digest=post.digest).exists()


def hidden_texts(member: Member, texts: Iterable[str]) -> set[str]:
    """Return those of the texts for which this member must get no suggestions."""
    by_digest = {digest(text): text for text in texts}
    posts = Post.objects.filter(hidden_from(member), project=member.project_id).values_list("digest", flat=True)
    return {by_digest[found] for batch in batches(by_digest, 5000) for found in posts.filter(digest__in=batch)}


def can_see_others(member: Member, post: Post) -> bool:
    """Tell whether any page could show the member someone else's labels on this text, now or before."""
    found = rows(
        """SELECT v.annotator FROM annotate_post p CROSS JOIN annotate_version v
        WHERE p.project_id = %(project)s AND p.digest = %(digest)s AND v.post_id = p.id
        AND (v.saw_others OR (v.annotator <> %(name)s AND v.kind NOT IN ('conflict', 'draft')))""",
        project=post.project_id,
        digest=post.digest,
        name=member.name,
    )
    saw_before = (member.name,) in found
    return saw_before or (bool(found) and not is_hidden(member, post))
