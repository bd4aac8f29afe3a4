from django import forms

from medlabel.learning.neural.choices import DEFAULT_ENCODER, SMALL_ENCODER
from medlabel.learning.selftraining.options import Options

_NETWORKS = [("lstm", "BiLSTM-CRF"), ("bert", "BERT"), ("bert-crf", "BERT-CRF")]


class RunForm(forms.Form):
    method = forms.ChoiceField(
        choices=[("default", "Default: learns most from few labels"), ("paper", "The paper's: Hasan et al. 2020")],
        required=False,
    )
    rounds = forms.IntegerField(required=False, help_text="Leave it empty, and the method decides when to stop.")
    tagger = forms.ChoiceField(
        choices=[("crf", "CRF"), *_NETWORKS],
        required=False,
        help_text="All but the CRF need the neural extra, and take longer to train and to tag.",
    )
    teacher = forms.ChoiceField(
        label="The CRF's teacher",
        choices=[("", "Frozen encoder"), *_NETWORKS],
        required=False,
        help_text="A neural teacher needs the extra too. The CRF still serves, so tagging stays fast.",
    )
    encoder = forms.CharField(
        required=False,
        max_length=255,
        help_text=f"A Hugging Face name or a folder. BERT's default is {DEFAULT_ENCODER}. "
        f"{SMALL_ENCODER} is less accurate, and several times faster.",
    )
    seeds = forms.IntegerField(required=False, help_text="How many neural taggers vote. One, if left empty.")
    filter = forms.ChoiceField(
        label="Side-effect filter",
        choices=[("", "The kind in use"), ("default", "Default"), ("svm", "The paper's SVM"), ("bert", "BERT")],
        required=False,
        help_text="It learns which posts report a side effect. BERT needs the neural extra.",
    )
    reader = forms.ChoiceField(
        label="Statement reader",
        choices=[("", "The kind in use"), ("default", "Default"), ("neural", "Neural")],
        required=False,
        help_text="It learns from gold and from checks. The neural one needs the extra, and reads more slowly.",
    )

    def options(self) -> Options:
        return Options(**{name: value for name, value in self.cleaned_data.items() if value not in ("", None)})
