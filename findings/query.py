"""What a page, a download or the API asks of the findings."""

import datetime
from dataclasses import dataclass
from typing import Any

from rest_framework import serializers

from medlabel.errors import UserError
from medlabel.learning.rules.kinds import BY_SLUG

FILTERS = ("since", "until", "source", "gold", "organs")


@dataclass(frozen=True)
class Query:
    since: datetime.date | None = None
    until: datetime.date | None = None
    source: str = ""
    gold: bool = False
    organs: bool = False
    drug: str | None = None
    effect: str | None = None
    kind: tuple[str, ...] = ()
    against: tuple[str, ...] = ()
    dose: str | None = None
    period: str = ""
    strong: bool = False
    cell: str = ""
    labelled_by: str = ""


class QuerySerializer(serializers.Serializer):
    since = serializers.DateField(required=False, allow_null=True, help_text="Undated posts fail a date filter.")
    until = serializers.DateField(required=False, allow_null=True)
    source = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)  # type: ignore[assignment]
    gold = serializers.BooleanField(required=False, help_text="Only posts that people labelled.")
    organs = serializers.BooleanField(required=False, help_text="Roll effects up to their organ class.")
    drug = serializers.CharField(required=False, allow_blank=True, help_text="Blank for effects linked to no drug.")
    effect = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    kind = serializers.ListField(child=serializers.ChoiceField(list(BY_SLUG)), required=False)
    against = serializers.ListField(
        child=serializers.CharField(allow_blank=True), required=False, help_text="Comparator drugs; by default all."
    )
    dose = serializers.CharField(required=False)
    period = serializers.RegexField(r"^[0-9]{4}(-[0-9]{2})?$", required=False, help_text="A year, or 2024-03.")
    strong = serializers.BooleanField(required=False, help_text="Only mentions with a strong intensifier.")
    cell = serializers.ChoiceField(
        list("abcd"), required=False, help_text="A cell of the drug's and effect's 2×2 table."
    )
    labelled_by = serializers.ChoiceField(["gold", "model", "dictionary"], required=False)


def parse_query(parameters: Any) -> Query:
    serializer = QuerySerializer(data=parameters)
    if not serializer.is_valid():
        field, errors = next(iter(serializer.errors.items()))
        raise UserError(
            f"The filter “{field}” is wrong. {(next(iter(errors.values())) if isinstance(errors, dict) else errors)[0]}"
        )
    values = serializer.validated_data
    query = Query(**values | {name: tuple(filter(None, values.get(name, ()))) for name in ("kind", "against")})
    if query.since and query.until and query.since > query.until:
        raise UserError(f"The dates run backwards: {query.since} is after {query.until}.")
    if query.cell and (not query.drug or query.effect is None):
        raise UserError("A cell of a 2×2 table needs a drug and an effect.")
    return query
