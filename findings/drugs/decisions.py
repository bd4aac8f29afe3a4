"""Merging, splitting, excluding and grouping drugs, and undoing any of it.

`version` is the id of the latest decision that the person had seen, or None to act on whatever stands.
"""

from collections.abc import Iterable

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from annotate.locks import lock_project
from annotate.models import Project
from findings.mentions.models import Mention
from findings.mentions.refresh import recount
from findings.scope.drugs import Action, DrugRules, Topic, drug_rules, plain_name, ready_made_groups, rules_from
from findings.scope.models import DrugDecision
from medlabel.errors import UserError, stale_write
from medlabel.text.drugs import generic_of
from medlabel.text.statements import MAX_DRUG_LENGTH

MAX_MEMBERS = 500
MAX_REASON = 200


def decisions_of(project: Project) -> QuerySet[DrugDecision]:
    return DrugDecision.objects.filter(project=project).order_by("pk")


def latest_version(project: Project) -> int:
    return decisions_of(project).aggregate(latest=Max("pk"))["latest"] or 0


def standing_ids(project: Project) -> set[int]:
    """Return the decisions that no later one has replaced, which are those that can be undone."""
    latest = decisions_of(project).order_by().values("topic", "name").annotate(latest=Max("pk"))
    return {row["latest"] for row in latest}


def merge_drug(project: Project, drug: str, into: str, by: str, version: int | None) -> DrugDecision:
    """Count a drug under another's name, or under a new one."""
    rules = drug_rules(project.pk)
    name, target = _counted_name(project, rules, drug), _target(project, rules, into)
    if name == target:
        raise UserError(f"“{drug}” and “{into}” are counted as one drug already.")
    return _decide(project, DrugDecision(topic=Topic.DRUG, name=name, action=Action.MERGE, target=target), by, version)


def exclude_drug(project: Project, drug: str, reason: str, by: str, version: int | None) -> DrugDecision:
    """Leave out all that is said of a drug. Its posts still count for their other drugs."""
    name, reason = _counted_name(project, drug_rules(project.pk), drug), " ".join(reason.split())
    if len(reason) > MAX_REASON:
        raise UserError(f"The reason is longer than the limit of {MAX_REASON} characters.")
    decision = DrugDecision(topic=Topic.DRUG, name=name, action=Action.EXCLUDE, reason=reason)
    return _decide(project, decision, by, version)


def split_spelling(project: Project, written: str, into: str, by: str, version: int | None) -> DrugDecision:
    """Count a name, as people wrote it, as a drug of its own or as the drug `into`."""
    rules, name = drug_rules(project.pk), _name(written)
    if name not in rules.split and not _mentions(project).filter(written=name).exists():
        raise UserError(f"No post names a drug as “{written}”.")
    target = name if plain_name(into) in ("", name) else _target(project, rules, into)
    if rules.group(target):
        raise UserError(f"“{target}” is a group. Give the drug another name.")
    decision = DrugDecision(topic=Topic.SPELLING, name=name, action=Action.SPLIT, target=target)
    return _decide(project, decision, by, version)


def save_group(project: Project, title: str, drugs: Iterable[str], by: str, version: int | None) -> DrugDecision:
    """Make or change a group. With no drugs, a ready-made group of that title becomes the project's."""
    rules, name = drug_rules(project.pk), _name(title)
    typed, title = [drug for drug in drugs if drug.strip()], " ".join(title.split())
    if len(typed) > MAX_MEMBERS:
        raise UserError(f"A group has at most {MAX_MEMBERS} drugs, and this one has {len(typed):,}.")
    if not rules.group(name) and (generic_of(name, respell=False) or _is_counted(project, name)):
        raise UserError(f"“{title}” is the name of a drug. Give the group another, such as “{title} products”.")
    if not typed:
        if name not in ready_made_groups():
            raise UserError(f"“{title}” is not a ready-made group, so it needs a list of drugs.")
        title, members = ready_made_groups()[name].title, set(ready_made_groups()[name].drugs)
    else:
        members = {member for drug in typed for member in rules.members(_name(drug))}
    decision = DrugDecision(topic=Topic.GROUP, name=name, action=Action.GROUP, target=title, members=sorted(members))
    return _decide(project, decision, by, version)


def remove_group(project: Project, title: str, by: str, version: int | None) -> DrugDecision:
    if not decisions_of(project).filter(topic=Topic.GROUP, name=plain_name(title)).exists():
        raise UserError(f"The project has no group “{title}”.")
    return _decide(project, DrugDecision(topic=Topic.GROUP, name=plain_name(title), action=Action.RESET), by, version)


def undo_decision(decision: DrugDecision, by: str) -> DrugDecision:
    """Put back what stood before it, as a further decision. The decision's own id is the version."""
    same = decisions_of(decision.project).filter(topic=decision.topic, name=decision.name)
    before = same.filter(pk__lt=decision.pk).last() or DrugDecision(action=Action.RESET)
    restored = DrugDecision(
        topic=decision.topic, name=decision.name, undoes=decision.pk,
        action=before.action, target=before.target, members=before.members, reason=before.reason,
    )  # fmt: skip
    return _decide(decision.project, restored, by, decision.pk)


def described(decision: DrugDecision) -> str:
    name = f"“{decision.name}”"
    match decision.action:
        case Action.MERGE:
            return f"merged {name} into “{decision.target}”"
        case Action.SPLIT if decision.target == decision.name:
            return f"split {name} off as a drug of its own"
        case Action.SPLIT:
            return f"counted the spelling {name} as “{decision.target}”"
        case Action.EXCLUDE:
            return f"excluded {name}" + (f" ({decision.reason})" if decision.reason else "")
        case Action.GROUP:
            return f"set the group “{decision.target}” to {', '.join(decision.members)}"
    return f"removed the group {name}" if decision.topic == Topic.GROUP else f"let {name} be counted as it is read"


def _decide(project: Project, new: DrugDecision, by: str, version: int | None) -> DrugDecision:
    with transaction.atomic():
        lock_project(project.pk)
        earlier = list(decisions_of(project))
        standing = next((each for each in reversed(earlier) if (each.topic, each.name) == (new.topic, new.name)), None)
        if standing and _outcome(standing) == _outcome(new):
            return standing
        if standing and version is not None and standing.pk > version:
            raise stale_write(f"{standing.by} has {described(standing)}")
        before = rules_from(earlier)
        if new.action == Action.MERGE and new.name in _chain(before, new.target):
            raise UserError(f"“{new.target}” is merged into “{new.name}”. Undo that first.")
        new.project, new.by = project, by
        new.save()
    if new.topic != Topic.GROUP:
        recount(project, _affected_posts(project, before, new))
    return new


def _outcome(decision: DrugDecision) -> tuple:
    return decision.action, decision.target, decision.members, decision.reason


def _chain(rules: DrugRules, name: str) -> list[str]:
    return [name, *(_chain(rules, rules.merged[name]) if name in rules.merged else ())]


def _affected_posts(project: Project, before: DrugRules, decision: DrugDecision) -> list[int] | None:
    """Return the posts to count again, or None for all: an excluded drug has no mentions to find its posts by."""
    if decision.topic == Topic.SPELLING:
        lost, wanted = bool(before.excluded), Q(written=decision.name)
    else:
        lost, wanted = before.counted_as(decision.name) is None, Q(drug=before.after_merges(decision.name))
    return None if lost else list(_mentions(project).filter(wanted).values_list("post", flat=True).distinct())


def _mentions(project: Project) -> QuerySet[Mention]:
    return Mention.objects.filter(edition__project=project)


def _is_counted(project: Project, name: str) -> bool:
    return _mentions(project).filter(drug=name, counted=True).exists()


def _name(typed: str) -> str:
    name = plain_name(typed)
    if not 0 < len(name) <= MAX_DRUG_LENGTH or "\0" in name:
        raise UserError(f"Give a name of 1 to {MAX_DRUG_LENGTH} characters.")
    return name


def _counted_name(project: Project, rules: DrugRules, typed: str) -> str:
    """Return the drug that a decision is about. It may be merged or excluded already, as when a request is repeated."""
    name = _name(typed)
    for candidate in (name, rules.split.get(name), generic_of(name)):
        if candidate and (candidate in rules.merged or candidate in rules.excluded or _is_counted(project, candidate)):
            return candidate
    raise UserError(f"“{typed}” is a group, not a drug." if rules.group(name) else f"No post is about “{typed}”.")


def _target(project: Project, rules: DrugRules, typed: str) -> str:
    name = _name(typed)
    if rules.group(name):
        raise UserError(f"“{typed}” is a group. To count a drug in it, add the drug to the group.")
    return name if _is_counted(project, name) else rules.name_of(name)
