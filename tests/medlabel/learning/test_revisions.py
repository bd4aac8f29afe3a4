import re
from pathlib import Path

import medlabel
from medlabel.learning.encoder import REVISIONS


def test_every_default_model_is_pinned():
    """It reads the source, since some of these modules need the neural extra."""
    source = "\n".join(path.read_text(encoding="utf-8") for path in Path(medlabel.__path__[0]).rglob("*.py"))
    assert set(re.findall(r'^\w*ENCODER = "(.+?/.+?)"', source, re.MULTILINE)) == set(REVISIONS)
