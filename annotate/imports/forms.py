"""The preview page's form: how the files are to be read."""

from collections.abc import Iterable, Mapping
from typing import Any

from django import forms
from django.http import QueryDict

from annotate.imports.preview import NEW_CLASS, Preview
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.formats.checks import UNNAMED
from medlabel.formats.dates import DAY_FIRST, MONTH_FIRST
from medlabel.formats.options import ENCODINGS, FORMATS, ReadOptions
from medlabel.formats.records import FIELDS
from medlabel.text.classes import OUTSIDE
from medlabel.text.statements import KINDS

_NONE = "-"  # no column name is spelt so
_COLUMN, _CLASS = "column:", "class:"
_TITLES = {"parent": "Reply to"}


def options_from(data: QueryDict) -> ReadOptions:
    def prefixed(prefix: str) -> dict[str, str]:
        return {key.removeprefix(prefix): str(value) for key, value in data.items() if key.startswith(prefix) and value}

    columns = {field: "" if column == _NONE else column for field, column in prefixed(_COLUMN).items()}
    # The ticks show the guess. They become a choice only once someone changes them.
    if (texts := "+".join(data.getlist("texts"))) and texts != data.get("guessed_texts"):
        columns["text"] = texts
    header_row = data.get("header_row", "").strip() or "0"
    if not header_row.isdecimal():
        raise UserError(f"The header cannot be row “{header_row[:20]}”. Give its number, such as 2.")
    plain: dict[str, Any] = {name: data.get(name, "") for name in ("format", "encoding", "sheet", "annotator", "dates")}
    plain |= {name: name in data for name in ("by_model", "mask", "skip_bad_rows")}
    return ReadOptions(
        **plain,
        header_row=int(header_row[:9]),
        columns=columns,
        keep=data.getlist("keep"),
        classes=prefixed(_CLASS),
    )


class OptionsForm(forms.Form):
    """It only shows the options: the importer checks them, as it does for commands and the API."""

    format = forms.ChoiceField(required=False)
    encoding = forms.ChoiceField(required=False)
    sheet = forms.ChoiceField(required=False)
    header_row = forms.IntegerField(required=False, min_value=1)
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
    mask = forms.BooleanField(required=False, label="Mask names, addresses, birth dates, phones, handles and links")
    skip_bad_rows = forms.BooleanField(required=False, label="Skip bad rows, and import the rest")

    def __init__(self, project: Project, options: ReadOptions, seen: Preview, report: Mapping[str, Any]) -> None:
        """`report` is the preview's, or that of an attempt which read further."""
        initial = {name: getattr(options, name) or None for name in self.base_fields}
        super().__init__(initial=initial, label_suffix="")
        self.options, self.seen = options, seen
        sheets = {sheet: sheet for file in seen.files for sheet in file.sheets}
        self._offer("format", FORMATS)
        self._offer("encoding", ENCODINGS)
        self._offer("sheet", sheets)
        self.has_sheets = len(sheets) > 1 or bool(options.sheet)
        self.fields["header_row"].widget.attrs["placeholder"] = self._guess("header_row", {})
        self.columns = [self._column(field) for field in FIELDS if field != "text" and seen.columns]
        classes = [(code, f"{code}: {entry.name}") for code, entry in project.span_classes.items()]
        classes += [(NEW_CLASS, "New class"), (OUTSIDE, "Leave these spans out")]
        kinds = [*KINDS.items(), (OUTSIDE, "Leave these relations out")]
        self.classes = self._mapped(report.get("foreign_classes", {}), [("", "Choose a class"), *classes])
        self.kinds = self._mapped(report.get("foreign_kinds", {}), [("", "Choose a kind"), *kinds])

    def _offer(self, name: str, choices: Mapping[str, str]) -> None:
        self.fields[name].choices = [("", self._guess(name, choices)), *choices.items()]  # type: ignore[attr-defined]

    def _guess(self, name: str, titles: Mapping[str, str]) -> str:
        found = {getattr(file, name) for file in self.seen.files} - {"", 0}
        if getattr(self.options, name) or len(found) != 1:
            return "Guess"
        value = found.pop()
        return f"Guess: {titles.get(value, value)}"

    def _select(self, name: str, label: str, choices: Iterable[tuple[str, str]], initial: str) -> forms.BoundField:
        widget = forms.Select({"id": name.replace(":", "-") if name.startswith(_COLUMN) else f"map-{len(self.fields)}"})
        self.fields[name] = forms.ChoiceField(
            required=False, label=label, choices=choices, initial=initial, widget=widget
        )
        return self[name]

    def _column(self, field: str) -> forms.BoundField:
        chosen = self.options.columns.get(field)
        guess = "Guess" if chosen is not None else f"Guess: {self.seen.chosen.get(field) or 'none'}"
        choices = [("", guess), *((name, name[:40]) for name in self.seen.columns), (_NONE, "None")]
        initial = _NONE if chosen == "" else chosen or ""
        return self._select(_COLUMN + field, _TITLES.get(field, field.capitalize()), choices, initial)

    def _mapped(self, counts: Mapping[str, int], choices: list[tuple[str, str]]) -> list[forms.BoundField]:
        mapped = self.options.classes
        return [
            self._select(_CLASS + name, f"{name} ({count:,})", choices, mapped.get(name, ""))
            for name, count in counts.items()
        ]

    def texts(self) -> list[tuple[str, bool]]:
        """Return each column, and whether it is part of the text. Those that are come first, in their order."""
        ticked = [name for name in self.seen.chosen.get("text", "").split("+") if name in self.seen.columns]
        return [(name, name in ticked) for name in dict.fromkeys([*ticked, *self.seen.columns])]

    def guessed_texts(self) -> str:
        return "" if "text" in self.options.columns else "+".join(name for name, ticked in self.texts() if ticked)

    def other_columns(self) -> list[tuple[str, bool, bool]]:
        """Return each column that is not read, whether it is kept, and whether that is so because it is harmless."""
        return [(name, kept, kept and name not in self.options.keep) for name, kept in self.seen.other_columns.items()]
