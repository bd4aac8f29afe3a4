"""Classes of span, and the 13 that every project starts with."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from medlabel.errors import UserError


@dataclass(frozen=True)
class SpanClass:
    code: str
    name: str
    key: str = ""
    definition: str = ""
    examples: tuple[str, ...] = ()
    colour: str = ""  # such as #2a9d8f. The stylesheet has those of the 13.


OUTSIDE = "O"
MAX_CLASSES = 40  # the 13 included
OWN_CODE = re.compile(r"[A-Z][A-Z0-9_]{0,11}")

CLASSES = (
    SpanClass(
        "D", "Drug or treatment", "d",
        "A medicine by its brand, generic or family name, or another treatment.",
        ("Sinemet", "levodopa", "deep brain stimulation"),
    ),
    SpanClass(
        "SD", "Side effect", "e",
        "Something that the writer puts down to a treatment, welcome or not.",
        ("nausea", "dry mouth", "couldn't sleep"),
    ),
    SpanClass(
        "SYM", "Symptom", "s",
        "A complaint or illness that the writer has apart from the treatment.",
        ("tremor", "stiff legs", "depression"),
    ),
    SpanClass(
        "BPOC", "Body part", "b",
        "A body part or organ that is not inside the name of a symptom or side effect.",
        ("hand", "stomach", "neck"),
    ),
    SpanClass(
        "DOSE", "Dose unit or form", "m",
        "The unit or form in which a drug is taken, without its number.",
        ("mg", "tablets", "patch"),
    ),
    SpanClass(
        "TMCO", "Time expression", "t",
        "When, how long or how often.",
        ("at night", "weeks", "daily"),
    ),
    SpanClass("CD", "Number", "c", "A number, in digits or words.", ("100", "2.5", "three")),
    SpanClass(
        "NG", "Negation", "g",
        "A word that denies what follows it.",
        ("no", "didn't", "without"),
    ),
    SpanClass(
        "PRE", "Pre-suppositional", "r",
        "A word that flips polarity without denying outright.",
        ("hardly", "barely", "rarely"),
    ),
    SpanClass(
        "INT", "Intensifier", "i",
        "A word that makes another stronger or weaker.",
        ("very", "extremely", "slightly"),
    ),
    SpanClass(
        "P", "Positive", "p",
        "A word that says that things are good or getting better.",
        ("helped", "better", "relief"),
    ),
    SpanClass(
        "N", "Negative", "n",
        "A word that says that things are bad or getting worse.",
        ("worse", "awful", "useless"),
    ),
    SpanClass(OUTSIDE, "Other", "o", "Everything else: leave it unmarked.", ("the", "doctor", "said")),
)  # fmt: skip

BY_CODE = {entry.code: entry for entry in CLASSES}

# The codes that every project has, in the order that breaks ties between dictionaries.
LABELS = tuple(entry.code for entry in CLASSES if entry.code != OUTSIDE)

# The pair that people and models confuse, and the name that reports give them together.
EFFECTS = ("SYM", "SD")
MERGED = "SYM+SD"


def merge_effects(label: str) -> str:
    return MERGED if label in EFFECTS else label


def in_order(labels: Iterable[str]) -> list[str]:
    """Return the codes once each: the 13 in the order of their table, then a project's own by the alphabet."""
    wanted = set(labels)
    return [label for label in LABELS if label in wanted] + sorted(wanted.difference(LABELS))


def parse_label(typed: str, classes: Iterable[SpanClass] = CLASSES) -> str:
    """Return the code of the class that a user typed by code or name, in any letter case."""
    wanted = typed.strip().casefold()
    names = {entry.code: entry.name for entry in classes if entry.code != OUTSIDE}
    for label, name in names.items():
        if wanted in (label.casefold(), name.casefold()):
            return label
    raise UserError(f"“{typed}” is not a class. The classes are {', '.join(names)}.")


def code_for(name: str) -> str:
    """Make a code of a name's first words, such as OFF_LABEL of “off-label use”."""
    plain = "".join(each for each in unicodedata.normalize("NFKD", name.upper()) if not unicodedata.combining(each))
    code = "_".join(re.findall("[A-Z0-9]+", plain)).lstrip("0123456789_")
    return (code if len(code) <= 12 else code[:13].rsplit("_", 1)[0][:12]) or "CLASS"
