"""All that a post's mentions are made from, apart from what the reader found."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Min, QuerySet

from annotate.checks import Subject, subject_of
from annotate.models import Post, StatementCheck
from annotate.models.posts import GOLD_STATES
from findings.mentions.models import Reading
from findings.scope.models import excluded_posts
from medlabel.text.classes import EFFECTS
from medlabel.text.digest import digest
from medlabel.text.drugs import drugs_listed
from medlabel.text.gold import Labelled
from medlabel.text.statements import Statement

_GOLD = ("gold", "gold_covers", "gold_statements")
# All that `sources_of` needs of a post, for `only`.
POST_FIELDS = ("digest", "drug", "parent", "author", "secondhand", "date", "source", "extra", *_GOLD)


def posts_like(post: Post) -> list[Post]:
    """Return the posts of the same subject, the earliest first."""
    same_text = Post.objects.filter(project=post.project_id, digest=post.digest, parent=post.parent)
    found = same_text.only("digest", "drug", "parent", "gold_statements").order_by("pk")
    return [each for each in found if subject_of(each) == subject_of(post)]


@dataclass(frozen=True)
class PostInputs:
    post: Post
    left_out: str  # one of Reading.LeftOut, or blank
    spans: Labelled | None
    statements: Sequence[Statement] | None
    checks: Sequence[StatementCheck]  # those that stand, oldest first

    @property
    def gold(self) -> bool:
        return self.statements is not None or bool(self.spans and set(EFFECTS) & set(self.spans.covers))

    @property
    def digest(self) -> int:
        post, checks = self.post, [check.pk for check in self.checks]
        columns = post.date, post.source, post.author, post.extra
        return digest(repr((self.left_out, self.spans, self.statements, checks, columns)))


def sources_of(project_id: int, posts: Sequence[Post]) -> list[PostInputs]:
    same_text = Post.objects.filter(project=project_id, digest__in={post.digest for post in posts})
    repeated = {text for text, _ in same_text.values_list("digest").annotate(n=Count("digest")).filter(n__gt=1)}
    same_text = Post.objects.filter(project=project_id, digest__in=repeated)
    first = _first_posts(same_text.filter(author__in={post.author for post in posts if post.digest in repeated}))
    spans: dict[int, Labelled | None] = {}
    statements: dict[Subject, list[Statement] | None] = {}
    for post in same_text.filter(state__in=GOLD_STATES).only("digest", "drug", "parent", *_GOLD).order_by("pk"):
        spans[post.digest] = spans.get(post.digest) or post.gold_span_layer
        if statements.get(subject_of(post)) is None:
            statements[subject_of(post)] = post.gold_statements
    checks = _checks([post.pk for post in posts], same_text)
    excluded = excluded_posts(project_id, [post.pk for post in posts])

    def source(post: Post) -> PostInputs:
        subject = subject_of(post)
        reasons = {
            Reading.LeftOut.SECONDHAND: bool(post.secondhand),
            Reading.LeftOut.COPY: first.get((subject, post.author), post.pk) != post.pk,
            Reading.LeftOut.EXCLUDED: post.pk in excluded,
        }
        left_out = next((reason.value for reason, holds in reasons.items() if holds), "")
        stated = statements.get(subject) if post.gold_statements is None else post.gold_statements
        return PostInputs(post, left_out, post.gold_span_layer or spans.get(post.digest), stated, checks[subject])

    return [source(post) for post in posts]


def _first_posts(posts: QuerySet[Post]) -> dict[tuple[Subject, str], int]:
    """Return the earliest post of each subject and author. The later ones are its copies."""
    groups = posts.filter(secondhand="").values_list("digest", "drug", "parent", "author").annotate(first=Min("pk"))
    latest_first = groups.order_by("-first")
    return {((text, drugs_listed(drug), parent), author): pk for text, drug, parent, author, pk in latest_first}


def _checks(post_ids: Sequence[int], same_text: QuerySet[Post]) -> dict[Subject, list[StatementCheck]]:
    standing = StatementCheck.objects.filter(undone_by="").select_related("post")
    standing = standing.only("seen", "right", "of_dose", "post__digest", "post__drug", "post__parent")
    found = {*standing.filter(post__in=post_ids), *standing.filter(post__in=same_text.values("pk"))}
    checks = defaultdict(list)
    for check in sorted(found, key=lambda check: check.pk):
        checks[subject_of(check.post)].append(check)
    return checks
