"""The name under which a drug is counted in one project, and the drugs that a group stands for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from findings.scope.models import DrugDecision
from medlabel.text.drugs import drug_of
from medlabel.text.starter import combination_products

Action, Topic = DrugDecision.Action, DrugDecision.Topic


@dataclass(frozen=True)
class Group:
    title: str
    drugs: tuple[str, ...]


def plain_name(typed: str) -> str:
    return " ".join(typed.lower().split())


@dataclass(frozen=True)
class DrugRules:
    merged: dict[str, str] = field(default_factory=dict)
    split: dict[str, str] = field(default_factory=dict)  # by the name as written
    excluded: dict[str, str] = field(default_factory=dict)  # each with its reason
    groups: dict[str, Group] = field(default_factory=dict)  # the project's own, by their titles in lower case

    def counted_as(self, drug: str, written: str = "") -> str | None:
        """Return the name for a drug that was read as `drug` from the words `written`, or None if it is excluded."""
        name = self.after_merges(self.split.get(written, drug))
        return None if name in self.excluded else name

    def after_merges(self, drug: str) -> str:
        # Posts that name only a class are counted under its singular, since the plural is the group's name.
        drug = _class_names().get(_squeezed(drug), drug)
        for _ in self.merged:  # a chain is no longer than this
            if drug not in self.merged:
                break
            drug = self.merged[drug]
        return drug

    def name_of(self, typed: str) -> str:
        """Return the counted name of a drug as a user types it, so that she can ask for Zoloft."""
        name = plain_name(typed)
        if name in self.split:
            return self.after_merges(self.split[name])
        decided = name in self.merged or name in self.excluded or name in (*self.merged.values(), *self.split.values())
        return self.after_merges(name if decided or not name else drug_of(typed))

    def find_group(self, typed: str) -> Group | None:
        name = plain_name(typed)
        return self.groups.get(name) or (ready_made_groups()[name] if name in _ready_made_lists() else None)

    def group(self, typed: str) -> str | None:
        """Return the title of the group of that name, if there is one."""
        group = self.find_group(typed)
        return group.title if group else None

    def title(self, typed: str) -> str:
        """Return the name under which the pages show a drug or a group."""
        return self.group(typed) or self.name_of(typed)

    def members(self, typed: str) -> tuple[str, ...]:
        """Return the counted names of a group's drugs, or of one drug."""
        group = self.find_group(typed)
        return tuple(sorted(set(map(self.after_merges, group.drugs)))) if group else (self.name_of(typed),)

    def with_former_names(self, drugs: Iterable[str]) -> set[str]:
        """Return the drugs, and the names that have been merged into them."""
        names = set(drugs)
        return names | {name for name in self.merged if self.after_merges(name) in names}


def drug_rules(project_id: int) -> DrugRules:
    return rules_from(DrugDecision.objects.filter(project=project_id).order_by("pk"))


def rules_from(decisions: Iterable[DrugDecision]) -> DrugRules:
    """Return what the decisions, oldest first, come to."""
    rules = DrugRules()
    for each in {(each.topic, each.name): each for each in decisions}.values():
        match each.action:
            case Action.MERGE:
                rules.merged[each.name] = each.target
            case Action.SPLIT:
                rules.split[each.name] = each.target
            case Action.EXCLUDE:
                rules.excluded[each.name] = each.reason
            case Action.GROUP:
                rules.groups[each.name] = Group(each.target, tuple(each.members))
    return rules


@cache
def ready_made_groups() -> dict[str, Group]:
    """The common classes of drugs, by their titles in lower case. Each has the products that contain its drugs."""
    groups, products = {}, combination_products()
    for name, (title, listed) in _ready_made_lists().items():
        drugs = {drug_of(drug, respell=False) for drug in listed}
        drugs |= {product for product in products if not drugs.isdisjoint(product.split("/"))}
        groups[name] = Group(title, tuple(sorted(drugs)))
    return groups


@cache
def _class_names() -> dict[str, str]:
    return {_squeezed(name): name.removesuffix("s") for name in _ready_made_lists()}


def _squeezed(name: str) -> str:
    """Make one of “anti-depressants”, “antidepressant” and “anti depressant's”."""
    return name.replace("-", "").replace(" ", "").replace("'", "").removesuffix("s")


@cache
def _ready_made_lists() -> dict[str, tuple[str, list[str]]]:
    found: dict[str, tuple[str, list[str]]] = {}
    for line in Path(__file__).with_name("drug_classes.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            title, listed = line.split(": ")
            drugs = [title.lower().removesuffix("s")]
            for entry in listed.split(", "):
                drugs += found[entry[1:].lower()][1] if entry.startswith("+") else [entry]
            found[title.lower()] = title, drugs
    return found
