import pytest

from medlabel.learning.reader import train
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.learning.reader.model import load_reader
from medlabel.learning.reader.starter.examples import written_posts
from medlabel.text.statements import Statement

PASSAGE = Passage("Paxil gave me a rash.")


def test_the_neural_reader_reads_again_and_survives_its_file(encoder, monkeypatch):
    monkeypatch.setattr("medlabel.learning.reader.second_reading.ENCODER", encoder)
    monkeypatch.setattr(train, "written_posts", lambda made_up: written_posts(0)[:10])
    example = ReaderExample(PASSAGE, [Statement(16, 20, "paroxetine", "side_effect", 0, 5)])
    readers = [train.train_reader([example], kind=kind) for kind in ("default", "neural")]
    loaded = load_reader(readers[1].files())

    def confidence(reader):
        [read] = reader.read([PASSAGE])
        return next(each.confidence for each in read if each.claim == example.statements[0].claim)

    assert loaded.kind == "neural"
    assert confidence(loaded) == pytest.approx(confidence(readers[1]), abs=0.02)
    assert confidence(loaded) != confidence(readers[0])
