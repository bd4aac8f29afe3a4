"""Columns that hold spans or statements as keyed JSON, and give them back as objects."""

from dataclasses import asdict
from typing import Any, ClassVar

import orjson
from django.db import models

from medlabel.text.spans import Span
from medlabel.text.statements import Statement


class _ListField(models.JSONField):
    item: ClassVar[type]

    @classmethod
    def parse(cls, stored: str | bytes | None) -> list[Any] | None:
        """Read the column as plain SQL gives it."""
        return None if stored is None else [cls.item(**each) for each in orjson.loads(stored)]

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> list[Any] | None:
        return self.parse(value)

    def get_prep_value(self, value: Any) -> Any:
        return None if value is None else [{name: getattr(each, name) for name in each.__slots__} for each in value]


class SpansField(_ListField):
    item = Span


class StatementsField(_ListField):
    item = Statement


class StatementField(models.JSONField):
    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Statement | None:
        return None if value is None else Statement(**orjson.loads(value))

    def get_prep_value(self, value: Any) -> Any:
        return None if value is None else asdict(value)
