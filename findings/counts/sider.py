"""The side effects that SIDER does not list for a drug."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from annotate.concepts.lookup import sider_effects
from annotate.models import Project
from medlabel.text.serious import wordings


def unlisted_test(project: Project, drugs: Iterable[str]) -> Callable[[str, str], bool]:
    """Return a test of a drug and an effect: SIDER knows them both by name, and does not list the two together."""
    listed = defaultdict(set, sider_effects(project, set(drugs)))

    def unlisted(drug: str, effect: str) -> bool:
        if not (drug and listed[drug]):
            return False
        names = wordings(effect)
        return listed[drug].isdisjoint(names) and not listed[""].isdisjoint(names)

    return unlisted
