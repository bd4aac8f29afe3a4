"""A tiny made-up corpus from which a model learns that whatever follows "gave me" is a side effect."""

from itertools import product

from medlabel.text.digest import digest, is_held_out

WORDS = ["".join(letters) for letters in product("bdfgklmnpt", ["lor", "rum", "zan", "vik"], ["bex", "gos", "tul"])]
LEARNT = ["zorbles", "quindle", "mibbets"]  # in no dictionary and no gold post


def report(word, day):
    """Return a text and its spans."""
    opening = f"On day {day} the pills gave me "
    return f"{opening}{word} again. We walked to the shop in town.", [[len(opening), len(opening) + len(word), "SD"]]


def labelled(count, first=0):
    return [report(WORDS[index % len(WORDS)], index) for index in range(first, first + count)]


def pool():
    """Each learnt word is a side effect a dozen times, and once stands where the model leaves it unmarked."""
    texts = [report(word, day)[0] for word in LEARNT for day in range(200, 216)]
    texts += [f"We walked to the {word} in town." for word in LEARNT]
    return [text for text in texts if not is_held_out(digest(text))]


def rows(count):
    """Return the corpus as a file to import holds it."""
    gold = [{"text": text, "label": spans} for text, spans in labelled(count)]
    return [{"id": str(index), **row} for index, row in enumerate([*gold, *({"text": text} for text in pool())])]
