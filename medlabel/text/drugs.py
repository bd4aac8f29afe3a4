"""The generic name behind a brand, a product's full name or a misspelling."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from medlabel.text.spelling import by_first_sound, is_english, sound, within
from medlabel.text.starter import generic_name, names_of, starter_dictionaries, well_known_drugs
from medlabel.text.vocabulary import phrase_of

_FORMS = (
    r"oral|topical|nasal|ophthalmic|transdermal|subcutaneous|intramuscular|intravenous|inhalation|vaginal|rectal"
    r"|sublingual|injections?|infusions?|shots?|tablets?|capsules?|pills?|patch(?:es)?|creams?|gel|solution|suspension"
    r"|hcl|hydrochloride|hbr|succinate|tartrate|maleate|besylate|mesylate|oxalate|sulfate|extended|release"
    r"|xr|xl|er|sr|cr|ir|la|odt|treatments?|procedure|supplements?"
)
_UNNAMED = re.compile(rf"{_FORMS}|(?:med|medication|medicine|drug|generic|prescription)s?|rx|otc|prn|iv")
# What a product's name adds to its drug's: "Effexor XR 75 mg", "clindamycin hcl oral".
_ADDITIONS = re.compile(
    rf"\([^)]*\)|[\d®™].*|(?<= )(?:{_FORMS}|sodium|calcium|potassium|surgery|therapy|'s)(?!\S)|^generic "
)
# The part of that which is safe to drop from a name that is not known: "vitamin B12" keeps its number.
_FORM = re.compile(r"(?: (?:oral|topical|tablets?|capsules?|injection|[\d./]+ ?(?:mg|mcg|ml)))+$")
_RELEASE = re.compile(r"(?<=\w{4})(?:xr|xl|sr|cr|er)$")
_NO_DRUG = re.compile(r"[\W_]*|#?n/?a|nan|null|none|unknown|unspecified|not (?:known|stated|specified|given)")
_SEPARATOR = re.compile(r"[,;|](?![^(]*\))| and ", re.IGNORECASE)  # brackets hold one product's ingredients
_INGREDIENTS = re.compile(r" (?:/|-|\+|&|and|with) ")
_SHORTEST_MISSPELLING, _LONG_NAME = 6, 9
_FAMILY = re.compile(
    r"(?:.*\b)?(?:drug|med|medication|medicine|pill|tablet|generic|treatment|prescription|ssri|snri|maoi|nsaid|ppi"
    r"|statin|steroid|benzo\w*|opioid|opiate|narcotic|triptan|tricyclic|stimulant|sedative|laxative|diuretic|blocker"
    r"|inhibitor|agonist|thinner|relaxer|relaxant|stabili[sz]er|tranquil\w+|aid|pain ?killer|reliever|birth control"
    r"|contraceptive|chemo\w*|anti[- ]?(?:biotic|depress|psychotic|histamine|inflamm|convuls|viral|fungal|coag)\w*)'?s?"
)


@lru_cache(maxsize=1 << 16)
def generic_of(typed: str, respell: bool = True) -> str | None:
    """Return the generic name, or None if the name is not known and not almost certainly a misspelling."""
    name = phrase_of(typed)
    bare = " ".join(_ADDITIONS.sub("", name).split()).strip(" -,.")
    exact = generic_name(typed) or _combination(name) or generic_name(bare) or generic_name(_RELEASE.sub("", bare))
    return exact or (_respelt(bare) if respell else None)


def drug_of(typed: str, respell: bool = True) -> str:
    """Return the name under which a drug is counted."""
    name = generic_of(typed, respell) or _FORM.sub("", " ".join(typed.lower().split())[:100])
    return _singular(name) if is_family(name) else name


def misspelt_among(name: str, drugs: Iterable[str]) -> str | None:
    """Return the one of a post's own drugs that an unknown name nearly spells. There, more slips are safe to mend."""
    if len(name) < _SHORTEST_MISSPELLING - 1 or name in starter_dictionaries().terms["D"]:
        return None
    slips = 1 + (len(name) > 6) + (len(name) > 10)
    near = {drug for drug in drugs if within(name, names_of(drug), slips)}
    return near.pop() if len(near) == 1 and not is_english(name) else None


@lru_cache(maxsize=1 << 12)
def drugs_listed(column: str) -> tuple[str, ...]:
    """Return the drugs in a post's drug column, which may hold none, “N/A”, or several, “Zoloft, Xanax”."""
    if _NO_DRUG.fullmatch(column.strip().lower()):
        return ()
    parts = [] if generic_name(column) else [part for part in _SEPARATOR.split(column) if part.strip()]
    if len({generic_of(part, respell=False) for part in parts} - {None}) > 1:
        return tuple(dict.fromkeys(_listed_drug(part) for part in parts if part.strip()[0].isalpha()))
    return (_listed_drug(column),)


def is_family(drug: str) -> bool:
    """Whether the name is a kind of drug, such as “antidepressant”, which may stand for one that is named elsewhere."""
    return bool(_FAMILY.fullmatch(drug))


def is_form(word: str) -> bool:
    """Whether a word could be said of any drug, such as “cream”, “oral” or “meds”."""
    return bool(_UNNAMED.fullmatch(word))


def _singular(family: str) -> str:
    """“Steroids” and “a steroid” are one treatment, and so are “anti-histamine” and “antihistamine”."""
    joined = re.sub(r"(?<=anti)[- ]|(?<=pain) (?=killer)|'?s$", "", re.sub("ies$", "y", family))
    return joined.replace("antii", "anti-i")


def _listed_drug(typed: str) -> str:
    """A column's names were mostly picked from a list, so only a long one is ever taken for a misspelling."""
    return drug_of(typed, respell=len(typed.split()[0]) >= _LONG_NAME)


def _combination(name: str) -> str | None:
    """Return the name of “Metformin 500 mg / sitagliptin”, so that no ingredient is lost and their order is one."""
    parts = [part for part in _INGREDIENTS.split(name) if part[:1].isalpha()]
    if len(parts) < 2 or not all(generics := [generic_of(part, respell=False) for part in parts]):
        return None
    joined = "/".join(sorted({ingredient for generic in generics for ingredient in str(generic).split("/")}))
    return generic_name(joined) or joined


def _respelt(name: str) -> str | None:
    """New brands are often a letter or two from an old one. So a name is corrected only to a well-known drug, and
    only if it sounds the same, or if it is long and a single slip away. An English word is no misspelling.
    """
    if len(name) < _SHORTEST_MISSPELLING or name in starter_dictionaries().terms["D"]:
        return None
    near = within(name, _names_like(name[0], len(name)), slips=1 + (len(name) > 7))
    likely = [
        match
        for match, slips in near
        if sound(match) == sound(name) or (slips == 1 and (len(match) >= _LONG_NAME or sorted(match) == sorted(name)))
    ]
    rivals = {generic_name(match) for match, slips in near if slips == near[0][1]}
    if not likely or rivals != {generic_name(likely[0])}:
        return None
    is_plural = name.removesuffix("s") == likely[0].removesuffix("s")
    return rivals.pop() if is_plural or not is_english(name) else None


@lru_cache(maxsize=1 << 10)
def _names_like(first: str, length: int) -> list[str]:
    return [name for name in _well_known().get(sound(first), []) if abs(len(name) - length) <= 2]


@cache
def _well_known() -> dict[str, list[str]]:
    return by_first_sound(sorted(well_known_drugs()))
