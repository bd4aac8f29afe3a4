from typing import Any

from django import forms

from annotate.models import Project
from annotate.projects import classes
from annotate.projects.classes import KEY_ADVICE
from annotate.projects.settings import MAX_NAME


class NameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)


class ChangesForm(forms.Form):
    """Each field remembers what it showed, so that an old tab saves only what was changed in it."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for field in self.fields.values():
            field.show_hidden_initial = True

    @property
    def changes(self) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in self.changed_data}


class SettingsForm(NameForm, ChangesForm):
    layers = forms.ChoiceField(
        label="What annotators label",
        choices=Project.Layers.choices,
        widget=forms.RadioSelect(attrs={"class": "choices"}),
        help_text="Statements give the findings, and spans train the tagger. Statements alone is the quick way.",
    )
    double_percent = forms.IntegerField(
        label="Posts labelled twice, in percent",
        min_value=0,
        max_value=100,
        help_text="They go to two annotators, blind, and give κ. This starts when a second member joins.",
    )
    order = forms.ChoiceField(
        label="Which post comes next",
        choices=Project.Order.choices,
        widget=forms.RadioSelect(attrs={"class": "choices"}),
        help_text="Held-out and double-labelled posts always come in random order.",
    )
    coder = forms.ChoiceField(
        label="How new phrases get their concept",
        choices=Project.Coder.choices,
        widget=forms.RadioSelect(attrs={"class": "choices"}),
    )
    auto_train = forms.BooleanField(label="Retrain the model as labels come in", required=False, label_suffix="")
    mask_identifiers = forms.BooleanField(
        label="Mask identifiers on import",
        required=False,
        label_suffix="",
        help_text="Names, addresses, birth dates, phone numbers, handles and links. Stored posts stay as they are.",
    )


class ClassForm(ChangesForm):
    code = forms.CharField(max_length=12, help_text="A few capitals, such as WD. Files and exports use it.")
    name = forms.CharField(max_length=classes.MAX_NAME)
    definition = forms.CharField(
        max_length=classes.MAX_DEFINITION,
        required=False,
        widget=forms.Textarea(attrs={"rows": 2}),
        help_text="Annotators see this, and a language model is given it.",
    )
    key = forms.CharField(
        max_length=1, required=False, help_text=f"Optional: {KEY_ADVICE}. A capital is typed with Shift."
    )
    colour = forms.CharField(widget=forms.ColorInput)
