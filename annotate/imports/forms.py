"""The preview page's form: how the files are to be read."""

from typing import Any

from django import forms
from django.http import QueryDict

from annotate.imports.preview import Preview
from medlabel.formats.checks import UNNAMED
from medlabel.formats.dates import DAY_FIRST, MONTH_FIRST
from medlabel.formats.options import FORMATS, ReadOptions
from medlabel.formats.records import FIELDS
from medlabel.text.classes import BY_CODE, LABELS, OUTSIDE

_NONE = "-"  # no column name is spelt so
_COLUMN, _CLASS = "column:", "class:"
_CLASS_CHOICES = [
    ("", "Choose a class"),
    *((label, f"{label}: {BY_CODE[label].name}") for label in LABELS),
    (OUTSIDE, "Leave these spans out"),
]


def options_from(data: QueryDict) -> ReadOptions:
    def prefixed(prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): str(value) for key, value in data.items() if key.startswith(prefix) and value}

    return ReadOptions(
        format=data.get("format", ""),
        columns={field: "" if column == _NONE else column for field, column in prefixed(_COLUMN).items()},
        classes=prefixed(_CLASS),
        annotator=data.get("annotator", ""),
        dates=data.get("dates", ""),
        by_model="by_model" in data,
        mask="mask" in data,
        skip_bad_rows="skip_bad_rows" in data,
    )


class OptionsForm(forms.Form):
    """It only shows the options: the importer checks them, as it does for commands and the API."""

    format = forms.ChoiceField(required=False, choices=[("", "Guess"), *FORMATS.items()])
    dates = forms.ChoiceField(
        required=False,
        label="Dates such as 01/02/2024",
        choices=[("", "As the other dates show"), (DAY_FIRST, "Day first"), (MONTH_FIRST, "Month first")],
    )
    annotator = forms.CharField(
        required=False,
        max_length=150,
        label="Annotator, if the file names none",
        widget=forms.TextInput({"placeholder": UNNAMED}),
    )
    by_model = forms.BooleanField(required=False, label="These labels are a model's: take them as suggestions")
    mask = forms.BooleanField(required=False, label="Mask e-mail addresses, phone numbers, handles and links")
    skip_bad_rows = forms.BooleanField(required=False, label="Skip bad rows, and import the rest")

    def __init__(self, options: ReadOptions, seen: Preview, foreign: dict[str, int]) -> None:
        initial: dict[str, Any] = {name: getattr(options, name) for name in self.base_fields}
        super().__init__(initial=initial, label_suffix="")
        for field in FIELDS if seen.columns else ():
            guess = "Guess" if field in options.columns else f"Guess: {seen.chosen.get(field, 'none')}"
            choices = [
                ("", guess),
                *((name, name[:40]) for name in seen.columns),
                *[(_NONE, "None")] * (field != "text"),
            ]
            self.fields[_COLUMN + field] = forms.ChoiceField(
                required=False,
                label=field.capitalize(),
                choices=choices,
                initial=options.columns.get(field) or (_NONE if field in options.columns else ""),
                widget=forms.Select({"id": f"column-{field}"}),
            )
        for number, (name, count) in enumerate(foreign.items()):
            self.fields[_CLASS + name] = forms.ChoiceField(
                required=False,
                label=f"{name} ({count:,})",
                choices=_CLASS_CHOICES,
                initial=options.classes.get(name, ""),
                widget=forms.Select({"id": f"class-{number}"}),
            )

    def columns(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(_COLUMN)]

    def classes(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(_CLASS)]
