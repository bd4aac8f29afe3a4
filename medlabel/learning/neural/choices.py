"""What users can ask for, and whether this install can give it. Importing this loads no torch."""

from importlib.util import find_spec

from medlabel.errors import UserError

LSTM, BERT, BERT_CRF = TAGGERS = ("lstm", "bert", "bert-crf")
DEFAULT_ENCODER = "FacebookAI/roberta-base"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"  # the default of the BiLSTM and of the concept coder
MOST_SEEDS = 10


def has_extra() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers", "peft"))


def require_extra(what: str) -> None:
    if not has_extra():
        raise UserError(
            f"{what} needs torch, transformers and peft, which the default install leaves out. "
            "Add them with `pip install '.[neural]'` in medlabel's folder, wherever a worker or this command runs."
        )
