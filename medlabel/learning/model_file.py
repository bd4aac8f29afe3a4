"""A model as one zip of JSON and safetensors. Equal models give equal bytes, and loading runs no code from it."""

import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache

from medlabel.errors import UserError
from medlabel.learning.neural import choices as neural
from medlabel.learning.tagger import Tagger
from medlabel.text.classes import LABELS
from medlabel.text.dictionary import UMLS_GROUPS, Dictionaries

Files = Mapping[str, bytes]

_MANIFEST = "medlabel.json"
_FORMAT = 1
MAX_UNPACKED_BYTES = 4 * 2**30


def pack(tagger: Tagger | None, parts: Mapping[str, Files] | None = None) -> bytes:
    """Return the file of a tagger, of other parts (such as "filter"), or of both."""
    files = {_MANIFEST: json.dumps({"format": _FORMAT, "kind": tagger.kind if tagger else None}).encode()}
    for name, own in {"tagger": tagger.files() if tagger else {}, **(parts or {})}.items():
        files |= {f"{name}/{path}": content for path, content in own.items()}
    return _zipped(files)


def with_part(model: bytes, name: str, files: Files) -> bytes:
    """Return the model file with that part added or replaced."""
    with _opened(model) as archive:
        kept = {path: archive.read(path) for path in archive.namelist() if not path.startswith(f"{name}/")}
    return _zipped(kept | {f"{name}/{path}": content for path, content in files.items()})


def part(model: bytes, name: str) -> dict[str, bytes]:
    """Return the files of one part: none if the model lacks it."""
    with _opened(model) as archive:
        paths = [path for path in archive.namelist() if path.startswith(f"{name}/")]
        return {path.removeprefix(f"{name}/"): archive.read(path) for path in paths}


def kind_of(model: bytes) -> str | None:
    """Return the kind of the model's tagger, if it has one."""
    with _opened(model) as archive:
        return json.loads(archive.read(_MANIFEST))["kind"]


def load(model: bytes) -> Tagger:
    kind, files = kind_of(model), part(model, "tagger")
    if kind is None:
        raise UserError("This model has no tagger: it was trained on side-effect flags alone.")
    with refusing_damage():
        if kind == "crf":
            from medlabel.learning.crf.model import load_crf

            return load_crf(files)
        if kind in neural.TAGGERS:
            neural.require_extra(f"This model's {kind} tagger")
            from medlabel.learning.neural.taggers import load_tagger

            return load_tagger(files)
        raise UserError(f"This model's tagger is of the kind “{kind}”, which this version of medlabel does not know.")


def dictionary_files(dictionaries: Dictionaries) -> dict[str, bytes]:
    files = {f"dictionaries/{name}.json": _listed(terms) for name, terms in dictionaries.terms.items()}
    return files | {"preferred.json": json.dumps(dict(dictionaries.preferred), sort_keys=True).encode()}


def read_dictionaries(files: Files) -> Dictionaries:
    paths = {name: f"dictionaries/{name}.json" for name in (*LABELS, *UMLS_GROUPS)}
    terms = {name: _unlisted(files[path]) for name, path in paths.items() if path in files}
    return Dictionaries(terms, dict(json.loads(files["preferred.json"])))


@contextmanager
def refusing_damage() -> Iterator[None]:
    try:
        yield
    except (UserError, MemoryError):
        raise
    except Exception as error:  # zipfile, zlib, json and safetensors share no narrower base class
        raise UserError(f"This is not a medlabel model, or it is damaged ({error}). Download it again.") from error


@contextmanager
def _opened(model: bytes) -> Iterator[zipfile.ZipFile]:
    with refusing_damage(), zipfile.ZipFile(io.BytesIO(model)) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise UserError(f"This model unpacks to more than the limit of {MAX_UNPACKED_BYTES >> 30} GB.")
        if json.loads(archive.read(_MANIFEST))["format"] != _FORMAT:
            raise UserError("This model was made by a later version of medlabel. Upgrade to use it.")
        yield archive


def _zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path, content in sorted(files.items()):
            # Weights hardly shrink. A ZipInfo made from a name alone has a fixed date.
            method = zipfile.ZIP_DEFLATED if path.endswith(".json") else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(path), content, method, compresslevel=1)
    return buffer.getvalue()


# Most dictionaries are the same from one round's model to the next.
@lru_cache(maxsize=24)
def _listed(terms: frozenset[str]) -> bytes:
    return json.dumps(sorted(terms)).encode()


@lru_cache(maxsize=24)
def _unlisted(content: bytes) -> frozenset[str]:
    return frozenset(map(str, json.loads(content)))
