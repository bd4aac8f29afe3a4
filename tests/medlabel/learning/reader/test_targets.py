from dataclasses import replace

import numpy as np
import pytest

from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.learning.reader.model import load_reader
from medlabel.learning.reader.targets import CLASSES, pair_targets
from medlabel.text.statements import Check, Statement

PASSAGE = Passage("Zoloft gave me nausea.")
NAUSEA = Statement(15, 21, "sertraline", "side_effect", 0, 6)
UNLINKED = replace(NAUSEA, drug="", drug_start=None, drug_end=None)


@pytest.mark.parametrize(("seen", "by_model"), [(NAUSEA, None), (UNLINKED, None), (NAUSEA, [NAUSEA])])
def test_a_rejected_statement_is_taught_as_none(no_encoder, seen, by_model):
    [[each]] = load_reader().described([PASSAGE], None, None)
    example = ReaderExample(PASSAGE, by_model, [Check(seen, None)], by_model=bool(by_model))
    chances = np.full((len(each.pairs), len(CLASSES)), 1 / len(CLASSES), np.float32)
    kinds = pair_targets(each.post, each.mentions, each.pairs, example, chances).kinds
    assert kinds[:, 0].any()
    assert not kinds[:, CLASSES.index("side_effect")].any()
