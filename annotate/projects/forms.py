from django import forms

from annotate.models import Project
from annotate.projects.settings import MAX_NAME
from medlabel.text.classes import CLASSES, OUTSIDE


class NameForm(forms.Form):
    name = forms.CharField(max_length=MAX_NAME)


class SettingsForm(NameForm):
    classes = forms.MultipleChoiceField(
        choices=[(each.code, f"{each.code}: {each.name}") for each in CLASSES if each.code != OUTSIDE],
        widget=forms.CheckboxSelectMultiple(attrs={"class": "choices columns"}),
        help_text="Switching a class off keeps its labels.",
        error_messages={"required": "Keep at least one class."},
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
        help_text="E-mail addresses, phone numbers, @handles and links. Posts already imported stay as they are.",
    )
