import pytest

from medlabel.errors import UserError
from medlabel.learning.reader import model
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.learning.reader.model import load_reader
from medlabel.learning.reader.starter.__main__ import neural_weights
from medlabel.learning.reader.starter.examples import parse_post, written_posts
from medlabel.learning.reader.targets import CLASSES
from medlabel.learning.reader.train import train_reader

EFFECTS = ["rash", "nausea", "headache", "insomnia", "fatigue", "dizziness", "cough", "anxiety", "tremor", "itching"]
JARGON = [parse_post(f"{{{drug}}} zonked the [{effect}|no].") for drug in ("Paxil", "Lyrica") for effect in EFFECTS]


@pytest.fixture
def small_starter(encoder, monkeypatch, tmp_path):
    """The neural reader on the tests' small encoder, with starter weights made as the shipped ones are."""
    monkeypatch.setattr("medlabel.learning.reader.neural.ENCODER", encoder)
    monkeypatch.setattr(model, "NEURAL_WEIGHTS", tmp_path / "neural.safetensors")
    model.NEURAL_WEIGHTS.write_bytes(neural_weights(written_posts(0)[:20]))


def neural_chance_of_no_effect(reader):
    [[post]] = reader.described([Passage("Celexa zonked the sweating.")], None, None)
    return post.neural_kinds[0, CLASSES.index("no_effect")]


def test_its_neural_part_learns_from_gold_and_survives_its_file(small_starter):
    before = train_reader([], kind="neural")
    after = train_reader([ReaderExample(each.passage, each.statements) for each in JARGON * 10], kind="neural")
    loaded = load_reader(after.files())
    assert loaded.kind == "neural"
    assert neural_chance_of_no_effect(loaded) == pytest.approx(neural_chance_of_no_effect(after))
    assert neural_chance_of_no_effect(loaded) > 1.2 * neural_chance_of_no_effect(before)


def test_it_reads_posts_of_any_shape(small_starter):
    long = "We walked to the shops and back. " * 300 + "Paxil gave me a rash."
    passages = [Passage(""), Passage(" ", "Paxil"), Passage("\ud83d"), Passage("Bad nausea.", "Paxil"), Passage(long)]
    reader = train_reader([ReaderExample(each, []) for each in passages[:3]], kind="neural")
    *nothing, review, last = reader.read(passages)
    assert nothing == [[], [], []]
    assert {each.drug for each in review} == {"paroxetine"}
    assert "rash" in {long[each.start : each.end] for each in last}


def test_the_shipped_weights_fit_the_published_encoder(extra):
    """It builds the encoder from its configuration alone, as its weights are too large to fetch for a test."""
    import safetensors.torch
    import torch
    import transformers

    from medlabel.learning.encoder import REVISIONS
    from medlabel.learning.reader import neural

    config = transformers.AutoConfig.from_pretrained(neural.ENCODER, revision=REVISIONS[neural.ENCODER])
    with torch.device("meta"):
        wanted = neural._Network(transformers.AutoModel.from_config(config)).learnt()
    shipped = safetensors.torch.load_file(model.NEURAL_WEIGHTS)
    assert {name: own.shape for name, own in shipped.items()} == {name: own.shape for name, own in wanted.items()}


def test_without_its_encoder_it_says_how_to_get_it(extra, monkeypatch, tmp_path):
    monkeypatch.setattr("medlabel.learning.reader.neural.ENCODER", str(tmp_path))
    with pytest.raises(UserError, match="Connect this machine"):
        train_reader([], kind="neural")
