"""A project's κ report."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from django.db.models import Count, Max, QuerySet, Sum

from annotate.labelling.changes import NOTHING, are_alike
from annotate.models import Annotation, Post, Project, Status, Version
from medlabel.errors import UserError
from medlabel.statistics.agreement_report import AgreementReport, Estimate, PairRow
from medlabel.text.gold import Labelled
from medlabel.text.layers import layered_labels

# With many annotators most pairs never meet, and listing them would bury the rest.
MOST_ANNOTATORS_FOR_EMPTY_PAIRS = 12


def annotators(project: Project) -> list[str]:
    return sorted(_finished(project.pk).filter(adjudicated=False).values_list("annotator", flat=True).distinct())


def agreement(project: Project, among: Sequence[str] = ()) -> AgreementReport:
    """Report on everyone, or on the named annotators alone.

    It uses what each finished before they could see another's labels on that text, and imported labels as they are.
    """
    everyone = annotators(project)
    if unknown := set(among) - set(everyone):
        raise UserError(f"“{min(unknown)}” has finished no post in this project.")
    # The sum of versions changes with every save, even one that commits after a later one.
    stamp = _finished(project.pk).aggregate(Count("pk"), Max("pk"), Max("updated"), Sum("version"))
    return _report(project.pk, tuple(sorted(set(among)) or everyone), tuple(stamp.values()))


def _finished(project_id: int) -> QuerySet[Annotation]:
    return Annotation.objects.filter(project=project_id, status=Status.DONE)


@lru_cache(maxsize=8)
def _report(project_id: int, names: tuple[str, ...], stamp: tuple) -> AgreementReport:
    from medlabel.statistics.agreement_counts import SharedPost
    from medlabel.statistics.agreement_statements import measure_agreement

    shared = _finished(project_id).values("post").alias(versions=Count("pk")).filter(versions__gt=1).values("post")
    finished: dict[int, dict[str, Labelled]] = defaultdict(dict)
    own = Annotation.objects.filter(post__in=shared, status=Status.DONE, adjudicated=False)
    for pk, name, spans, covers, statements in own.values_list("post", "annotator", "spans", "covers", "statements"):
        finished[pk][name] = Labelled(spans or (), covers, statements)
    before_seeing = _before_seeing_others(shared)

    posts, left_out, annotations_left_out, earlier_version = [], 0, 0, 0
    rows = Post.objects.filter(pk__in=shared).order_by("pk").values_list("pk", "key", "text", "gold", "gold_covers")
    for pk, key, text, gold, covers in rows:
        blind = {name: first for name, last in finished[pk].items() if (first := before_seeing.get((pk, name), last))}
        chosen = {name: labels for name, labels in finished[pk].items() if name in names}
        counted = {name: labels for name, labels in blind.items() if name in names}
        if _can_be_compared(chosen.values()):
            annotations_left_out += len(chosen) - len(counted)
            left_out += not _can_be_compared(counted.values())
            changed = any(not are_alike(counted[name], chosen[name]) for name in counted if (pk, name) in before_seeing)
            earlier_version += changed and _can_be_compared(counted.values())
        if counted:
            others = [span for name, labels in blind.items() if name not in names for span in labels.spans]
            posts.append(
                SharedPost(pk, key, text, counted, None if gold is None else Labelled(gold, covers or ()), others)
            )
    report = replace(
        measure_agreement(posts),
        left_out=left_out,
        annotations_left_out=annotations_left_out,
        earlier_version=earlier_version,
    )
    return _with_empty_pairs(report, names)


def _before_seeing_others(posts: QuerySet) -> dict[tuple[int, str], Labelled | None]:
    """For each post and annotator who saved with another's labels in view, return their labels without those saves."""
    versions = Version.objects.filter(adjudicated=False, kind__in=(Version.Kind.LABELLED, Version.Kind.IMPORTED))
    affected = versions.filter(post__in=posts, saw_others=True).values("post")
    blind: dict[tuple[int, str], Labelled] = {}
    saw_others = set()
    for version in versions.filter(post__in=affected).order_by("pk").iterator():
        author = version.post_id, version.annotator
        if version.saw_others:
            saw_others.add(author)
        else:  # an imported version may cover only a part
            blind[author] = layered_labels(version.labels, blind.get(author, NOTHING))
    return {author: blind.get(author) for author in saw_others}


def _can_be_compared(versions: Iterable[Labelled]) -> bool:
    return any(
        not set(a.covers).isdisjoint(b.covers) or (a.statements is not None and b.statements is not None)
        for a, b in combinations(versions, 2)
    )


def _with_empty_pairs(report: AgreementReport, names: Sequence[str]) -> AgreementReport:
    if len(names) > MOST_ANNOTATORS_FOR_EMPTY_PAIRS:
        return report
    none = Estimate(undefined="they have finished no post in common")
    met = {pair.annotators: pair for pair in report.pairs}
    return replace(report, pairs=[met.get(p) or PairRow(p, 0, 0, none, none, None) for p in combinations(names, 2)])
