"""Telling “less energy” from “Energy increased”. To an encoder and to spelling, opposites look most alike of all."""

import re
from dataclasses import dataclass
from functools import lru_cache

_UP = r"more|high(?:er)?|increas\w*|rais\w*|elevat\w*|gain\w*|excess\w*|fast(?:er)?|rapid|heav(?:y|ier)|much|boost\w*"
_UP += r"|better|improved|heightened|extra|lots?|(?:went|go|goes|going|gone|shot) up|put(?:ting)? on"
_DOWN = (
    r"less|fewer|low(?:er(?:ed)?)?|decreas\w*|reduc\w*|diminish\w*|los[st]|loo?s(?:e|ing)|lack\w*|poor|slow(?:er|ed)?"
)
_DOWN += r"|drop\w*|little|light(?:er)?(?= period)|zero|suppress\w*|deficiency|(?:went|go|goes|going|gone) down"
_UNABLE = r"can'?t|cannot|could ?n[o']?t|unable|inability|trouble|difficult\w*|hard(?:ly)?|barely"
_DENIED = r"no|not|never|without|\w+n't"
_SIGNS = re.compile(
    rf"\b(?:(?P<unable>{_UNABLE})|(?P<denied>{_DENIED})|(?P<up>{_UP})|(?P<down>{_DOWN}|stop))\b"
    r"|\b(?:(?P<over>hyper|tachy|over(?=eat|sle|weight|active))|(?P<under>hypo|brady|under(?=weight|active)))"
)
# Things of which there can be too much and too little, with their other words.
_QUANTITIES = {
    "appetite": "appetite|hung[er]|eat|ate$|phagia",
    "bowel": "bowel|stool|poop",
    "energy": "energ|stamina",
    "heart rate": "heart|pulse|cardia$",
    "libido": "libido|sex",
    "period": "period|menstru|menorrh",
    "potassium": "potassium|kal[ae]+mia",
    "pressure": "pressure|bp$|tension|tensive",
    "sleep": "sleep|slept|asleep|somnia",
    "sodium": "sodium|natr[ae]+mia",
    "sugar": "sugar|glucose|glyc[ae]+mi",
    "sweat": "sweat|hidrosis|perspir",
    "urine": "urin|pee",
    "weight": "weight|pounds|lbs|kg",
}
_QUANTITY = [(name, re.compile(words)) for name, words in _QUANTITIES.items()]
# Words that are themselves too much or too little of something.
_LEANING = [
    (re.compile(rf"\b(?:{words})"), quantity, direction)
    for words, quantity, direction in (
        ("insomnia|sleepless", "sleep", -1),
        (r"sleep[yi](?!ng)|drows|somnolen|nap(?:s|ping|ped)?\b", "sleep", 1),
        ("constipat", "bowel", -1),
        ("diarrh", "bowel", 1),
        ("tired|fatigue|exhaust|letharg", "energy", -1),
        ("anorexi", "appetite", -1),
    )
]
# As a complaint, the bare word means too much. Unlike those above, its denial is a complaint too.
_EXCESS = re.compile(r"\b(?:sweat|perspir|hung(?:ry|er))")
_EMPTY = frozenset(
    {"the", "and", "for", "feel", "felt", "feeling", "very", "too", "was", "blood", "all", "time", "get"}
)


@dataclass(frozen=True, slots=True)
class Leaning:
    direction: int  # 1 for too much, -1 for too little, and 0 for neither
    subjects: frozenset[str]

    @property
    def of_quantity(self) -> bool:
        return not self.subjects.isdisjoint(_QUANTITIES)

    def agreement(self, other: "Leaning") -> int:
        """Return 1 if both say the same of one thing, -1 if they say the opposite, and otherwise 0."""
        return 0 if self.subjects.isdisjoint(other.subjects) else self.direction * other.direction


@lru_cache(maxsize=1 << 16)
def leaning(phrase: str) -> Leaning:
    """Return which way a normalised phrase points, and what it is about."""
    signs = {match.lastgroup for match in _SIGNS.finditer(phrase)}
    for words, quantity, direction in _LEANING:
        if words.search(phrase):
            return Leaning(0 if signs & {"denied", "unable", "down"} else direction, frozenset([quantity]))
    # “Weight gain poor” and “more hair loss” point down, so down outweighs up.
    direction = -1 if signs & {"down", "under"} else 1 if signs & {"up", "over"} else 0
    if "unable" in signs:
        direction = -direction or -1
    elif "denied" in signs:  # “no energy” is too little, but “no weight gain” is no weight loss
        direction = 0 if direction else -1
    elif not direction and _EXCESS.search(phrase):
        direction = 1
    rest = (word for word in _SIGNS.sub(" ", phrase).split() if word not in _EMPTY)
    subjects = (next((name for name, words in _QUANTITY if words.match(word)), word.removesuffix("s")) for word in rest)
    return Leaning(direction, frozenset(subject for subject in subjects if len(subject) > 2))
