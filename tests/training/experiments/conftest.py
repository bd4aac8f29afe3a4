import random

import pytest

from medlabel.text.gold import Example
from medlabel.text.spans import Span


@pytest.fixture
def examples():
    """Model-written posts, each with a word of its own by which a leak can be traced."""
    draw, posts = random.Random(0), []
    for number in range(40):
        own = "zz" + "".join(chr(97 + int(digit)) for digit in f"{number:02}")
        effect, symptom = draw.choice(["nausea", "headache", own]), draw.choice(["tremor", "anxiety"])
        text = f"It gave me {effect} today. I take it for {symptom} says {own}."
        spans = [
            Span(at := text.index(word), at + len(word), label) for word, label in ((effect, "SD"), (symptom, "SYM"))
        ]
        posts.append(Example(text, tuple(spans), frozenset({"SD", "SYM"})))
    return posts
