"""The generic name behind a brand, a product's full name or a misspelling."""

import re
from functools import cache, lru_cache

from medlabel.text.starter import generic_name, starter_dictionaries
from medlabel.text.vocabulary import phrase_of

# What a product's name adds to its drug's: "Effexor XR 75 mg", "clindamycin hcl oral".
_ADDITIONS = re.compile(
    r"\([^)]*\)|[\d®™].*|(?<= )(?:oral|topical|nasal|ophthalmic|transdermal|subcutaneous|intramuscular|intravenous"
    r"|inhalation|vaginal|rectal|sublingual|injection|tablets?|capsules?|pills?|patch|cream|gel|solution|suspension"
    r"|hcl|hydrochloride|hbr|sodium|calcium|potassium|succinate|tartrate|maleate|besylate|mesylate|oxalate|sulfate"
    r"|extended|release|xr|xl|er|sr|cr|ir|la|odt|'s)(?!\S)|^generic "
)
# The part of that which is safe to drop from a name that is not known: "vitamin B12" keeps its number.
_FORM = re.compile(r"(?: (?:oral|topical|tablets?|capsules?|injection|[\d./]+ ?(?:mg|mcg|ml)))+$")
_RELEASE = re.compile(r"(?<=\w{4})(?:xr|xl|sr|cr|er)$")
_NO_DRUG = re.compile(r"[\W_]*|#?n/?a|nan|null|none|unknown|unspecified|not (?:known|stated|specified|given)")
_SEPARATOR = re.compile(r"[,;|](?![^(]*\))| and ", re.IGNORECASE)  # brackets hold one product's ingredients
_FAMILY = re.compile(
    r"(?:.*\b)?(?:drug|med|medication|medicine|pill|tablet|generic|treatment|prescription|ssri|snri|maoi|nsaid|ppi"
    r"|statin|steroid|benzo\w*|opioid|opiate|narcotic|triptan|tricyclic|stimulant|sedative|laxative|diuretic|blocker"
    r"|inhibitor|agonist|thinner|relaxer|relaxant|stabili[sz]er|tranquil\w+|aid|pain ?killer|reliever|birth control"
    r"|contraceptive|chemo\w*|anti[- ]?(?:biotic|depress|psychotic|histamine|inflamm|convuls|viral|fungal|coag)\w*)'?s?"
)


@lru_cache(maxsize=1 << 16)
def generic_of(typed: str, respell: bool = True) -> str | None:
    """Return the generic name, or None if the name is unknown or as near to one drug as to another."""
    name = phrase_of(typed)
    bare = " ".join(_ADDITIONS.sub("", name).split()).strip(" -,.")
    exact = generic_name(typed) or generic_name(bare) or generic_name(_RELEASE.sub("", bare))
    return exact or (_respelt(bare) if respell else None)


def drug_of(typed: str, respell: bool = True) -> str:
    """Return the name under which a drug is counted."""
    return generic_of(typed, respell) or _FORM.sub("", " ".join(typed.lower().split())[:100])


@lru_cache(maxsize=1 << 12)
def drugs_listed(column: str) -> tuple[str, ...]:
    """Return the drugs in a post's drug column, which may hold none, “N/A”, or several, “Zoloft, Xanax”."""
    if _NO_DRUG.fullmatch(column.strip().lower()):
        return ()
    parts = [] if generic_name(column) else [part for part in _SEPARATOR.split(column) if part.strip()]
    if len({generic_of(part) for part in parts} - {None}) > 1:
        return tuple(dict.fromkeys(drug_of(part) for part in parts if part.strip()[0].isalpha()))
    return (drug_of(column),)


def is_family(drug: str) -> bool:
    """Whether the name is a kind of drug, such as “antidepressant”, which may stand for one that is named elsewhere."""
    return bool(_FAMILY.fullmatch(drug))


def _respelt(name: str) -> str | None:
    from rapidfuzz import distance, process

    if len(name) < 5 or name in starter_dictionaries().terms["D"]:
        return None
    near = process.extract(
        name, _names().get(name[0], []), scorer=distance.OSA.distance, score_cutoff=1 + (len(name) > 7), limit=None
    )
    generics = {generic_name(match) for match, edits, _ in near if edits == near[0][1]}
    return generics.pop() if len(generics) == 1 else None


@cache
def _names() -> dict[str, list[str]]:
    """Drug names by their first letter, which people seldom get wrong, except for z and x."""
    names: dict[str, list[str]] = {}
    for name in filter(generic_name, starter_dictionaries().terms["D"]):
        for letter in "xz" if name[0] in "xz" else name[0]:
            names.setdefault(letter, []).append(name)
    return names
