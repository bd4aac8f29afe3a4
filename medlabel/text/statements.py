"""Statements: what one treatment did to one person, or is taken for."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

from medlabel.errors import UserError
from medlabel.text.spans import DRAWN, MODEL, trimmed

# Each kind, and its name on the pages.
KINDS = {
    "side_effect": "side effect",
    "worsened": "worsened",
    "improved": "improved",
    "no_effect": "no effect",
    "benefit": "benefit",
    "indication": "taken for",
}
HARMS = ("side_effect", "worsened")
# Scores do not tell apart the kinds of one group, which people confuse too.
GROUPS = ("harm", "help", "no effect", "use")
GROUP_OF = dict(zip(KINDS, ("harm", "harm", "help", "no effect", "help", "use"), strict=True))
SELF, OTHER = WHO = ("self", "other")

# A model's statement counts from this confidence up. Those below it are only offered for checking.
COUNTING_THRESHOLD = 0.25
MAX_DRUG_LENGTH = 255

Claim = tuple[int, int, str, str]  # start, end, drug and kind


@dataclass(frozen=True, slots=True)
class Statement:
    """`start` and `end` hold the words of the effect. Statements may overlap each other and the spans."""

    start: int
    end: int
    drug: str  # its generic name where one is known; blank if nobody can tell which drug is meant
    kind: str
    drug_start: int | None = None  # None if the drug comes from the post's column or its parent
    drug_end: int | None = None
    who: str = SELF
    overall: bool = False  # a verdict that names no complaint
    stopped: bool = False  # the drug was stopped or switched because of it
    code: str = ""  # the effect's concept, and its name
    name: str = ""
    origin: str = DRAWN
    confidence: float = 1.0  # below 1 only for a model's statement

    @property
    def claim(self) -> Claim:
        """What two people must share to have made the same statement."""
        return self.start, self.end, self.drug.casefold(), self.kind

    @property
    def counted(self) -> bool:
        return self.confidence >= COUNTING_THRESHOLD

    def as_json(self) -> dict[str, Any]:
        """Return the statement as files and the API give it."""
        result = {key: value for key, value in asdict(self).items() if value not in (None, "") or key == "drug"}
        if self.origin != MODEL:
            del result["confidence"]
        return result


@dataclass(frozen=True, slots=True)
class Check:
    """A person's decision on one statement. It confirms, changes, rejects (no `right`) or adds (no `seen`)."""

    seen: Statement | None
    right: Statement | None


def checked_statements(text: str, statements: Iterable[Statement]) -> list[Statement]:
    """Return one annotation's statements trimmed, in order and each once, or refuse them."""
    found = {(each.claim, each.who, each.code): each for each in (_checked(text, each) for each in statements)}
    return [found[key] for key in sorted(found)]


def _checked(text: str, statement: Statement) -> Statement:
    if statement.kind not in KINDS:
        raise UserError(f"“{statement.kind}” is not a kind of statement. Use one of {', '.join(KINDS)}.")
    if statement.who not in WHO:
        raise UserError(f"A statement's “who” is “{statement.who}”, but must be {SELF} or {OTHER}.")
    if len(statement.drug) > MAX_DRUG_LENGTH:
        raise UserError(f"A statement's drug has more than {MAX_DRUG_LENGTH} characters.")
    start, end = statement.drug_start, statement.drug_end
    if (start, end) != (None, None) and (start is None or end is None or not 0 <= start < end <= len(text)):
        raise UserError(f"The drug at {start}–{end} does not fit its text of {len(text)} characters.")
    return replace(trimmed(text, statement), drug=" ".join(statement.drug.split()))
