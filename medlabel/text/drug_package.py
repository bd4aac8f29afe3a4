"""The names of medicines in the drug-named-entity-recognition package.

Importing that package indexes 100,000 chemical names, which takes seconds and hundreds of megabytes. So its data file
is read once, by a child process that takes the memory with it, and the names worth having are kept in the cache.
"""

import bz2
import gc
import os
import pickle
import re
import subprocess
import sys
import zlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

_PAGES_FOR_PATIENTS = {"medline_plus_id", "nhs_url", "wikipedia_url"}
_WORD = re.compile(r"[a-z]{4,}")
# The package takes generic names from page titles, "propranolol (cardiovascular)" or "fentanyl patch". Left so, one
# drug would be counted under several names.
_QUALIFIERS = re.compile(
    r" \(.*\)|(?<=[a-z]{5})-[a-z]{4}\b|,? (patch|gum|lozenges?|inhalers|inhalation|injections|implant|capsules|cream"
    r"|spray|nasal|otic|buccal|sublingual|vaginal|urogenital|intramuscular|subcutaneous|viscous|lipid complex)\b.*"
)
# The endings that the WHO gives to generic names, which tell a rare medicine from a food.
_STEM = re.compile(
    r"[a-z]{3,}(mab|nib|vir|pril|sartan|olol|statin|azepam|azolam|azole|cillin|mycin|micin|cycline|oxacin|dipine|caine"
    r"|profen|coxib|setron|triptan|gliptin|gliflozin|glitazone|tide|platin|taxel|rubicin|lukast|dronate|parin|xaban"
    r"|oxetine|triptyline|pramine|peridol|peridone|apine|azine|barbital|racetam|terol|sone|olone|thiazide|tidine|afil)"
)


def package_drugs() -> dict[str, str]:
    """Return the generic name of each medicine's name, in lower case."""
    lines = drug_list().decode("ascii").splitlines()
    return {name: sys.intern(generic) for name, _, generic in (line.partition("\t") for line in lines)}


def drug_list() -> bytes:
    """Return a line for each name and its generic, from the cache if it is there."""
    from medlabel.home import home  # the child runs this file with only the standard library

    # A new release of the package, or a change to the rules in this file, gets a new list.
    name = f"drugs-{_data_file().stat().st_size}-{zlib.crc32(Path(__file__).read_bytes()):x}.tsv"
    try:
        rows = (home() / "cache" / name).read_bytes()
    except OSError:
        rows = subprocess.run([sys.executable, "-IS", __file__, _data_file()], check=True, capture_output=True).stdout
        with suppress(OSError):  # with nowhere to write, each start reads the package again
            (cache := home() / "cache").mkdir(exist_ok=True)
            with NamedTemporaryFile(dir=cache, delete=False) as partial:
                partial.write(rows)
            Path(partial.name).replace(cache / name)
    return rows


def _data_file() -> Path:
    package = find_spec("drug_named_entity_recognition")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("The package drug-named-entity-recognition is not installed.")
    return Path(package.origin).with_name("drug_ner_dictionary.pkl.bz2")


def medicines(data: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each name that a patient might type, with its generic. Formulas, foods and proteins stay behind."""
    kept: dict[str, tuple[str, int]] = {}  # each generic's plain name, and the least length of a name for it
    for generic, facts in data["drug_canonical_to_data"].items():
        if not _PAGES_FOR_PATIENTS.isdisjoint(facts) and generic.isascii():
            kept[generic] = plain_generic(generic), 0
        elif "drugbank_id" in facts and _WORD.fullmatch(generic) and ("mesh_id" in facts or _STEM.fullmatch(generic)):
            kept[generic] = generic, 6
    for name, generics in data["drug_variant_to_canonical"].items():
        if (generic := generics[0]) in kept and (name == generic or _WORD.fullmatch(name)):
            plain, least = kept[generic]
            if len(name) >= least:
                yield plain if name == generic else name, plain


def plain_generic(title: str) -> str:
    """Return a generic name without its route or form, and a combination's parts in order with slashes between."""
    return "/".join(sorted(filter(None, re.split(r",? and |, ?|/", _QUALIFIERS.sub("", title)))))


if __name__ == "__main__":
    gc.disable()
    package = pickle.loads(bz2.decompress(Path(sys.argv[1]).read_bytes()))
    print("".join(f"{name}\t{generic}\n" for name, generic in medicines(package)), end="", flush=True)
    os._exit(0)  # without freeing half a million objects one by one
