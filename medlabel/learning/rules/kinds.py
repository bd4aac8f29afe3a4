"""What a post can say of a drug."""

from enum import IntEnum


class Kind(IntEnum):
    NONE = 0  # denied, feared or merely named: kept so that a curator can correct it, and never counted
    SIDE_EFFECT = 1
    BENEFIT = 2
    INDICATION = 3
    IMPROVED = 4
    WORSENED = 5
    NO_EFFECT = 6
    DOSE = 7
    NAMED = 8  # the post is about the drug

    @property
    def slug(self) -> str:
        return self.name.lower()

    @property
    def title(self) -> str:
        return _TITLES.get(self, self.name.replace("_", " ").capitalize())


_TITLES = {Kind.NONE: "Not a report", Kind.INDICATION: "Taken for", Kind.NAMED: "Names the drug"}

EFFECT_KINDS = (Kind.SIDE_EFFECT, Kind.BENEFIT, Kind.INDICATION, Kind.IMPROVED, Kind.WORSENED, Kind.NO_EFFECT)
OUTCOMES = (Kind.IMPROVED, Kind.WORSENED, Kind.NO_EFFECT)
HARMS = (Kind.SIDE_EFFECT, Kind.WORSENED)
# What a curator can correct a statement to.
EFFECT_CHOICES, DOSE_CHOICES = (*EFFECT_KINDS, Kind.NONE), (Kind.DOSE, Kind.NONE)
BY_SLUG = {kind.slug: kind for kind in Kind}

STRENGTHS = ("", "mild", "strong")
OVERALL = "Overall"  # the effect in “it didn't help”, which names no symptom
