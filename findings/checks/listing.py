"""The list of checks."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import QuerySet

from annotate.blind import hidden_from
from annotate.checks.models import StatementCheck
from annotate.models import Member
from findings.checks.decisions import verb_of


@dataclass(frozen=True)
class Listed:
    check: StatementCheck
    verb: str  # confirmed, changed, rejected or added
    overruled: bool  # people have since labelled all the post's statements


def visible_checks(member: Member) -> QuerySet[StatementCheck]:
    """The project's checks, the latest first, less those of posts that the member is to label blind."""
    checks = StatementCheck.objects.filter(project=member.project).exclude(hidden_from(member, "post__"))
    return checks.select_related("post").order_by("-pk")


def listed(checks: Iterable[StatementCheck]) -> list[Listed]:
    return [Listed(each, verb_of(each), each.post.gold_statements is not None and not each.of_dose) for each in checks]
