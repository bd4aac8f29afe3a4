"""How neural.medlabel and neural.jsonl were made. Run it in a checkout of commit 1a2045a, with the neural extra:

    PYTHONPATH=. python make_neural.py FOLDER

It trains a BERT-CRF whose encoder is tiny and random, so that the model file is small enough to keep.
"""

import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from annotate.text.dictionary import Dictionaries
from annotate.text.spans import Span
from training.engine.model_file import load, pack
from training.engine.tagger import Example
from training.neural.taggers import train_tagger
from transformers import BertConfig, BertModel, BertTokenizer

DRUGS, EFFECTS = ["Sinemet", "Requip", "Azilect", "amantadine"], ["nausea", "dry mouth", "vivid dreams", "a rash"]
FRAMES = [("{} gave me {}.", "SD"), ("I take {} for {}, every day.", "SYM"), ("Since {} there is {} at night.", "SD")]
NEW_TEXTS = [
    "Mirapex gave me dry mouth. I take Requip for a rash, every day.",
    "Since AZILECT there is nausea at night.\nNothing else 😀, and no vivid dreams.",
    "I take nothing.",
    "Sinemet gave me nausea. " * 20,  # longer than one window
]


def example(frame, label, drug, effect):
    text = frame.format(drug, effect)
    spans = (
        Span(text.index(words), text.index(words) + len(words), own) for words, own in ((drug, "D"), (effect, label))
    )
    return Example(text, tuple(spans), frozenset({"D", "SD", "SYM"}))


examples = [example(*frame, drug, effect) for frame in FRAMES for drug in DRUGS for effect in EFFECTS] * 12
words = sorted({word for each in examples for word in re.findall(r"\w+|\S", each.text.lower())})
vocabulary = {word: number for number, word in enumerate(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words])}
sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
dictionaries = Dictionaries({"D": frozenset({"sinemet", "mirapex"}), "TMCO": frozenset({"at night"})})
with TemporaryDirectory() as encoder:
    BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=72, **sizes)).save_pretrained(encoder)
    BertTokenizer(vocab=vocabulary).save_pretrained(encoder)
    model = pack(train_tagger("bert-crf", examples, dictionaries, encoder=encoder, seeds=2))

rows = zip(NEW_TEXTS, load(model).tag(NEW_TEXTS), strict=True)
lines = (json.dumps({"text": text, "label": [span[:3] for span in spans]}) + "\n" for text, spans in rows)
Path(sys.argv[1], "neural.medlabel").write_bytes(model)
Path(sys.argv[1], "neural.jsonl").write_text("".join(lines))
