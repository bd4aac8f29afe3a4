"""Short posts made up from sentences.templates, which show each common way of saying a thing with many words.

The posts that a model wrote are too few to cover every denial, fear and verdict. A template is in the markup of
examples.py, with these additions. `<a/b>` is a choice. `{D}` is the post's drug, which may become “it”, and `{X}`
another. In brackets, E is a side effect, S a symptom and A an adjective; after one, + makes a list with “and”, and / a
list with “or”. A template that starts with @ is only for reviews, and one with = only for forum posts.
"""

import random
import re
from pathlib import Path

_SLOT = re.compile(r"\[([ESA])([+/]?)(?=[|\]])([^\]]*)\]")
_CHOICE = re.compile(r"<([^<>]*)>")
_CLAIMS = re.compile(r"\[([^\]|]*)\|([^\]]*)\]")
_UNNAMED = ["it", "it", "this medication", "this drug", "this medicine", "this med", "this"]


def made_up_lines(count: int) -> list[str]:
    lines = Path(__file__).with_name("sentences.templates").read_text(encoding="utf-8").splitlines()
    headed = [line.split(": ", 1) for line in lines if re.match(r"[A-Z]+: ", line)]
    words = {name: listed.split(", ") for name, listed in headed}
    templates = [line for line in lines if line and not re.match(r"#|[A-Z]+: ", line)]
    chance = random.Random(0)
    return [_post(chance, words, templates) for _ in range(count)]


def _post(chance: random.Random, words: dict[str, list[str]], templates: list[str]) -> str:
    drug, other = chance.sample(words["D"], 2)
    review = chance.random() < 0.45
    fitting = [each.lstrip("@=") for each in templates if each[0] != ("=" if review else "@")]
    sentences = chance.sample(fitting, chance.choice([1, 1, 2, 2, 3]))
    sentences += chance.sample(words["FILL"], chance.random() < 0.3)
    if not review and ("{D}" not in _chosen(sentences[0], random.Random(0)) or chance.random() < 0.4):
        sentences.insert(0, words["OPEN"][0])
    text = ""
    for sentence in (_chosen(each, chance) for each in sentences):
        named = chance.random() < (0.15 if review else 0.4) or not (review or drug in text)
        sentence = sentence.replace("{D}", f"{{{drug}}}" if named else chance.choice(_UNNAMED if review else ["it"]))
        sentence = _SLOT.sub(lambda slot: _filled(slot, words, chance), sentence.replace("{X}", f"{{{other}}}"))
        sentence = _CLAIMS.sub(lambda claims: _named(claims, "*" if review else drug, other), sentence)
        text += " " + re.sub(r"^(\W?)(\w)", lambda first: first[1] + first[2].upper(), sentence)
    text = re.sub(r" +(?=[ .,:])", "", text).strip()
    if not review:
        return text if f"{{{drug.lower()}}}" in text.lower() else f"{{{drug}}}¶{text}"
    # A review that names its drug has a column too, and of the others some have none.
    return f"@{drug if '{' in text or chance.random() < 0.7 else ''}¦{text}"


def _chosen(template: str, chance: random.Random) -> str:
    return _CHOICE.sub(lambda choice: chance.choice(re.split(r"/(?!\])", choice[1])), template)


def _filled(slot: re.Match[str], words: dict[str, list[str]], chance: random.Random) -> str:
    size = chance.choice([1, 1, 1, 2, 2, 3, 4]) if slot[2] else 1
    *first, last = (f"[{word}{slot[3]}]" for word in chance.sample(words[slot[1]], size))
    joint = " or " if slot[2] == "/" else chance.choice([" and ", " and ", ", and ", ", "])
    return f"{', '.join(first)}{joint}{last}" if first else last


def _named(claims: re.Match[str], drug: str, other: str) -> str:
    parts = [*claims[2].split("|"), ""]
    named = (f"{kind}|{other if name else drug}" for kind, name in zip(parts[::2], parts[1::2], strict=False))
    return f"[{claims[1]}|{'|'.join(named)}]"
