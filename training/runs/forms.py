from django import forms

from training.runs.options import Options


class RunForm(forms.Form):
    method = forms.ChoiceField(
        choices=[("default", "Default: learns most from few labels"), ("paper", "The paper's: Hasan et al. 2020")],
        required=False,
    )
    rounds = forms.IntegerField(required=False, help_text="Leave it empty, and the method decides when to stop.")
    tagger = forms.ChoiceField(
        choices=[("crf", "CRF"), ("lstm", "BiLSTM-CRF"), ("bert", "BERT"), ("bert-crf", "BERT-CRF")],
        required=False,
        help_text="All but the CRF need the neural extra, and take longer to train and to tag.",
    )
    encoder = forms.CharField(
        required=False, max_length=255, help_text="A Hugging Face name or a folder. Leave it empty for the default."
    )
    seeds = forms.IntegerField(required=False, help_text="How many neural taggers vote. One, if left empty.")
    filter = forms.ChoiceField(
        label="Side-effect filter",
        choices=[("", "As needed"), ("default", "Default"), ("svm", "SVM"), ("bert", "BERT")],
        required=False,
    )

    def options(self) -> Options:
        return Options(**{name: value for name, value in self.cleaned_data.items() if value not in ("", None)})
