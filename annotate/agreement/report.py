"""A project's κ report."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from django.db.models import Count, Max, QuerySet, Sum

from annotate.models import Annotation, Post, Project, Status
from medlabel.errors import UserError
from medlabel.statistics.agreement_report import Estimate, PairRow, Report
from medlabel.text.gold import Labelled
from medlabel.text.spans import Span

# In a crowd most pairs never meet, and listing them would bury the rest.
MOST_ANNOTATORS_FOR_EMPTY_PAIRS = 12


def annotators(project: Project) -> list[str]:
    return sorted(_finished(project.pk).filter(adjudicated=False).values_list("annotator", flat=True).distinct())


def agreement(project: Project, among: Sequence[str] = ()) -> Report:
    """Report on everyone, or on the named annotators alone.

    It reads only posts that two have finished or a curator has settled, so it shows a curator no blind label.
    """
    everyone = annotators(project)
    if unknown := set(among) - set(everyone):
        raise UserError(f"“{min(unknown)}” has finished no post in this project.")
    # The versions show a save that committed after a later one.
    stamp = _finished(project.pk).aggregate(Count("pk"), Max("pk"), Max("updated"), Sum("version"))
    return _report(project.pk, tuple(sorted(set(among)) or everyone), tuple(stamp.values()))


def _finished(project_id: int) -> QuerySet[Annotation]:
    return Annotation.objects.filter(project=project_id, status=Status.DONE)


@lru_cache(maxsize=8)
def _report(project_id: int, names: tuple[str, ...], stamp: tuple) -> Report:
    from medlabel.statistics.agreement_counts import SharedPost
    from medlabel.statistics.kappa import measure

    shared = _finished(project_id).values("post").alias(versions=Count("pk")).filter(versions__gt=1).values("post")
    versions: dict[int, dict[str, Labelled]] = defaultdict(dict)
    left_out: dict[int, list[Span]] = defaultdict(list)
    own = Annotation.objects.filter(post__in=shared, status=Status.DONE, adjudicated=False)
    for pk, name, spans, covers in own.values_list("post", "annotator", "spans", "covers"):
        if name in names:
            versions[pk][name] = Labelled(spans, covers)
        else:
            left_out[pk] += spans
    rows = Post.objects.filter(pk__in=shared).order_by("pk").values_list("pk", "key", "text", "gold", "gold_covers")
    posts = [
        SharedPost(pk, key, text, versions[pk], None if gold is None else Labelled(gold, covers or ()), left_out[pk])
        for pk, key, text, gold, covers in rows
        if pk in versions
    ]
    return _with_empty_pairs(measure(posts), names)


def _with_empty_pairs(report: Report, names: Sequence[str]) -> Report:
    if len(names) > MOST_ANNOTATORS_FOR_EMPTY_PAIRS:
        return report
    none = Estimate(undefined="they have finished no post in common")
    met = {pair.annotators: pair for pair in report.pairs}
    return replace(report, pairs=[met.get(p) or PairRow(p, 0, 0, none, none, None) for p in combinations(names, 2)])
