"""The drugs as they are counted, each with the names that were taken for it, and the groups."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from annotate.models import Project
from findings.mentions.editions import shown_edition
from findings.mentions.models import NAMED, Mention
from findings.mentions.refresh import catch_up
from findings.scope.drugs import drug_rules, plain_name, ready_made_groups
from medlabel.text.drugs import drug_of, generic_of, is_family
from medlabel.text.starter import starter_dictionaries


@dataclass(frozen=True)
class Spelling:
    written: str
    read_as: str
    posts: int
    how: str  # same, known (a brand or a product), corrected (taken for a misspelling), merged or split


@dataclass(frozen=True)
class CountedDrug:
    drug: str
    posts: int
    spellings: list[Spelling]
    recognised: bool  # if not, it may be a misspelling or no drug, and no ready-made group holds it


@dataclass(frozen=True)
class ListedGroup:
    title: str
    drugs: list[str]
    found: list[str]  # those of its drugs that posts are about, commonest first
    own: bool  # the project has made it or taken it on


def _named(project: Project) -> QuerySet[Mention]:
    edition = shown_edition(project.pk)
    return Mention.objects.filter(edition=edition and edition.pk, kind=NAMED, counted=True)


def drug_posts(project: Project, search: str = "") -> list[tuple[str, int]]:
    """Return each drug and its posts, most first. `search` is a part of its name or of a spelling."""
    catch_up(project)
    named, part = _named(project), plain_name(search)
    counts = named.exclude(drug="").values_list("drug").annotate(posts=Count("post")).order_by("-posts", "drug")
    spelt = set(named.filter(written__contains=part).values_list("drug", flat=True).distinct()) if part else set()
    return [(drug, posts) for drug, posts in counts if part in drug or drug in spelt]


def with_spellings(project: Project, drugs: Sequence[tuple[str, int]]) -> list[CountedDrug]:
    rules, found = drug_rules(project.pk), defaultdict(list)
    rows = _named(project).filter(drug__in=[drug for drug, _ in drugs]).values_list("drug", "written", "read_as")
    for drug, written, read_as, posts in rows.annotate(posts=Count("post")).order_by("-posts", "written"):
        written = written or read_as
        if written in rules.split:
            how = "split"
        elif read_as in rules.merged:
            how = "merged"
        else:
            how = "same" if written == drug else "known" if drug_of(written, respell=False) == read_as else "corrected"
        found[drug].append(Spelling(written, read_as, posts, how))
    return [CountedDrug(drug, posts, found[drug], _is_recognised(drug)) for drug, posts in drugs]


def _is_recognised(drug: str) -> bool:
    return bool(generic_of(drug, respell=False)) or is_family(drug) or drug in starter_dictionaries().terms["D"]


def listed_groups(project: Project) -> list[ListedGroup]:
    """Return the project's own groups, then the ready-made ones with those that have most posts first."""
    rules, posts = drug_rules(project.pk), dict(drug_posts(project))
    groups = []
    for name, group in (ready_made_groups() | rules.groups).items():
        drugs = list(rules.members(name))
        found = sorted(posts.keys() & drugs, key=lambda drug: (-posts[drug], drug))
        groups.append(ListedGroup(group.title, drugs, found, name in rules.groups))
    return sorted(groups, key=lambda group: (not group.own, -sum(posts[drug] for drug in group.found), group.title))
