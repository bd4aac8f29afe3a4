"""Double labelling: which posts are set aside for it, and who may see their labels."""

from django.db.models import F, Q

from annotate.models import Annotation, Member, Post, Project, State, Status


def set_aside(project: Project, after_id: int = 0) -> None:
    """Bring the double-labelled share in line with the project's setting and members.

    An import passes the last post id before its own, so that it costs no more in a large project.
    """
    percent = project.double_percent if Member.objects.filter(project=project).count() > 1 else 0
    # The digest's last digit decides what is held out, and the two before it decide this.
    posts = Post.objects.filter(project=project, pk__gt=after_id).alias(draw=F("digest") % 1000)
    if percent:
        # Nobody who has met a post, and so its suggestions, could label it blind.
        untouched = posts.filter(state=State.OPEN, double=False, duplicate=False, claimed_by="", annotations=None)
        untouched.filter(draw__lt=percent * 10).update(double=True)
    if not after_id:
        released = posts.filter(double=True, draw__gte=percent * 10)
        released.filter(state=State.OPEN).update(double=False)
        released.filter(state=State.HALF).update(double=False, state=State.GOLD)


def hidden_from(member: Member, via: str = "") -> Q:
    """Match the posts whose suggestions, gold and other people's labels this member must not see.

    Those are the double-labelled ones that they have not finished; for a curator, only until two others have.
    `via` is the path from the queried table to the post, such as "post__".
    """
    finished = Annotation.objects.filter(project=member.project_id, annotator=member.name, status=Status.DONE)
    hidden = Q((f"{via}double", True)) & ~Q((f"{via}pk__in", finished.values("post")))
    return hidden & Q((f"{via}state__in", [State.OPEN, State.HALF])) if member.curates else hidden


def is_hidden(member: Member, post: Post) -> bool:
    return post.double and Post.objects.filter(hidden_from(member), pk=post.pk).exists()
