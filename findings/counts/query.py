"""What a page, a download, a command or the API asks of the findings."""

import datetime
from dataclasses import dataclass
from typing import Any

from rest_framework import serializers

from findings.mentions.models import DOSE, NAMED
from medlabel.errors import UserError
from medlabel.text.statements import KINDS, WHO

NOT_COUNTED = "none"  # as a kind: the statements below the counting threshold
BY_WHO = "who"  # as a split: by whose experience it is

# The filters that links between the pages keep.
FILTERS = ("since", "until", "source", "gold", "confirmed", "who", "organs", "split", "value")
_NOT_FILTERS = {"page", "page_size", "download", "format"}


@dataclass(frozen=True)
class Query:
    since: datetime.date | None = None
    until: datetime.date | None = None
    source: str = ""
    gold: bool = False
    confirmed: bool = False
    who: str = ""
    organs: bool = False
    split: str = ""  # a kept column, or BY_WHO
    value: str | None = None  # only the posts with this value in it; blank for those with none
    drug: str | None = None  # a drug or a group; blank for effects that are linked to no drug
    effect: str | None = None
    kind: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    dose: str | None = None
    period: str = ""
    strong: bool = False
    stopped: bool = False
    serious: bool = False
    linked: bool = False
    cell: str = ""
    labelled_by: str = ""


def _text(help_text: str) -> Any:
    return serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, help_text=help_text)


def _flag(help_text: str) -> serializers.BooleanField:
    return serializers.BooleanField(required=False, help_text=help_text)


class QuerySerializer(serializers.Serializer):
    since = serializers.DateField(required=False, allow_null=True, help_text="Undated posts fail a date filter.")
    until = serializers.DateField(required=False, allow_null=True)
    source = _text("Only the posts from this source.")
    gold = _flag("Only posts that people labelled.")
    confirmed = _flag("Only statements that a person has confirmed.")
    who = serializers.ChoiceField(WHO, required=False, allow_blank=True, help_text="Whose experience it is.")
    organs = _flag("Roll effects up to their organ class.")
    split = _text(
        "A kept column, or “who”. The table is given for each of its values, which the rows carry as `split`."
    )
    value = _text("Only the posts with this value of `split`. Blank for those that have none.")
    drug = serializers.CharField(
        required=False, allow_blank=True, help_text="A drug, a brand or a group. Blank for effects linked to no drug."
    )
    effect = _text("A concept's name, the writer's words if it has none, or “Overall”.")
    kind = serializers.ListField(
        child=serializers.ChoiceField([*KINDS, DOSE, NAMED, NOT_COUNTED], allow_blank=True), required=False
    )
    against = serializers.ListField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="Comparator drugs; by default all."
    )
    dose = serializers.CharField(required=False)
    period = serializers.RegexField(
        r"^(?!0000)[0-9]{4}(-(0[1-9]|1[0-2]))?$", required=False, help_text="A year, or 2024-03."
    )
    strong = _flag("Only mentions with a strong intensifier.")
    stopped = _flag("Only what the drug was stopped or switched for.")
    serious = _flag("Only harms on the list of serious events.")
    linked = _flag("Leave out the effects that are linked to no drug.")
    cell = serializers.ChoiceField(
        list("abcd"), required=False, help_text="A cell of the drug's and effect's 2×2 table."
    )
    labelled_by = serializers.ChoiceField(["gold", "model", "dictionary"], required=False)


def parse_query(parameters: Any, *others: str) -> Query:
    """Read the filters. `others` are the further parameters that the caller takes."""
    serializer = QuerySerializer(data=parameters)
    if unknown := sorted(set(parameters) - set(serializer.fields) - _NOT_FILTERS - set(others)):
        raise UserError(f"There is no filter “{unknown[0][:40]}”. The filters are {', '.join(serializer.fields)}.")
    if not serializer.is_valid():
        field, errors = next(iter(serializer.errors.items()))
        reason = (next(iter(errors.values())) if isinstance(errors, dict) else errors)[0]
        raise UserError(f"The filter “{field}” is wrong. {reason}")
    values = serializer.validated_data
    query = Query(**values | {name: tuple(filter(None, values.get(name, ()))) for name in ("kind", "against")})
    if query.since and query.until and query.since > query.until:
        raise UserError(f"The dates run backwards: {query.since} is after {query.until}.")
    if query.cell and (not query.drug or query.effect is None):
        raise UserError("A cell of a 2×2 table needs a drug and an effect.")
    if query.value is not None and not query.split:
        raise UserError("The filter “value” needs “split”, the column that it is a value of.")
    return query
