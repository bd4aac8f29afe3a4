"""The dictionaries that every project starts with.

A list in starter_lists/ holds terms with commas or line breaks between them. Braces give choices, so that
`{leg|foot} cramp{|s}` is four terms. Some lists put a heading and a colon before each line's terms.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from pathlib import Path

from medlabel.text.classes import EFFECTS, LABELS
from medlabel.text.dictionary import Dictionaries, normalise
from medlabel.text.drug_package import package_drugs

_LISTS = Path(__file__).with_name("starter_lists")
_CHOICES = re.compile(r"\{(.*?)\}")


@cache
def starter_dictionaries() -> Dictionaries:
    terms = {label: _listed(label) for label in LABELS}
    terms["D"].update(_generics())
    usual = {term: label for label, either in _headed("either") for term in either}
    for label in EFFECTS:
        terms[label].update(usual)
    return Dictionaries({label: frozenset(terms[label]) for label in LABELS}, usual)


def generic_name(name: str) -> str | None:
    """Return the generic name of a brand, a variant or a generic, or None for a name that is not known."""
    return _generics().get(normalise(name))


def names_of(generic: str) -> list[str]:
    """Return a generic name with its brands and variants, or nothing if it is not known."""
    return _names_by_generic().get(generic, [])


@cache
def well_known_drugs() -> frozenset[str]:
    """Return the generic names, and the brands of our own lists. The package's other brands are mostly little known."""
    brands = _listed("well_known_brands").union(*(names for _, names in _headed("generics")))
    return frozenset(name for name in (*_generics().values(), *brands) if name.isalpha() and generic_name(name))


def combination_products() -> set[str]:
    """Return the generic names that have several ingredients, which slashes part."""
    return {generic for generic in _generics().values() if "/" in generic}


def not_drugs() -> set[str]:
    """Return the names of medicines that in a patient's post more often mean something else."""
    return _listed("not_drugs")


@cache
def _generics() -> dict[str, str]:
    ours = {name: generic for generic, names in _headed("generics") for name in (normalise(generic), *names)}
    misleading = not_drugs()
    theirs = package_drugs()
    theirs |= {generic: generic for generic in theirs.values()}
    known = {name if name.isalpha() else normalise(name): generic for name, generic in theirs.items()}
    fit = {name: generic for name, generic in known.items() if name not in misleading and name.count(" ") < 5}
    renamed = {generic: _under_our_names(generic, ours) for generic in set(fit.values())}
    combinations = {normalise(name): generic for generic, name in renamed.items() if "/" in name}
    fit |= {name: generic for name, generic in combinations.items() if name.count(" ") < 5}
    return {name: renamed[generic] for name, generic in fit.items()} | ours


@cache
def _names_by_generic() -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for name, generic in _generics().items():
        names.setdefault(generic, []).append(name)
    return names


def _under_our_names(generic: str, ours: Mapping[str, str]) -> str:
    """A combination's ingredients are renamed one by one, so “aspirin/paracetamol” is “acetaminophen/aspirin”."""
    parts = (ours.get(normalise(part), part) for part in generic.split("/"))
    return ours.get(normalise(generic)) or "/".join(sorted(parts))


def list_lines(name: str) -> list[str]:
    lines = (_LISTS / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _listed(name: str) -> set[str]:
    return {term for line in list_lines(name) for term in expand(line)}


def _headed(name: str) -> list[tuple[str, list[str]]]:
    return [(heading, list(expand(terms))) for heading, terms in (line.split(":") for line in list_lines(name))]


def expand(line: str) -> Iterator[str]:
    """Yield the normalised terms on one line of a list."""
    for pattern in line.split(","):
        for parts in product(*(part.split("|") for part in _CHOICES.split(pattern))):
            yield normalise("".join(parts))
