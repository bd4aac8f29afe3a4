"""A model as one zip of JSON and safetensors. Equal models give equal bytes, and loading runs no code from it."""

import io
import json
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from functools import lru_cache
from typing import Protocol

from medlabel.errors import UserError
from medlabel.text.classes import BY_CODE, SpanClass
from medlabel.text.dictionary import Dictionaries

Files = Mapping[str, bytes]

_MANIFEST = "medlabel.json"
_FORMAT = 2  # format 1 had only the starter classes, and no reader
MAX_UNPACKED_BYTES = 4 * 2**30


class Part(Protocol):
    @property
    def kind(self) -> str: ...

    def files(self) -> dict[str, bytes]: ...


def pack(tagger: Part | None, parts: Mapping[str, Files] | None = None, classes: Iterable[SpanClass] = ()) -> bytes:
    """Return the file of a tagger, of other parts ("filter", "reader"), or of both."""
    files = {_MANIFEST: json.dumps({"format": _FORMAT, "kind": tagger.kind if tagger else None}).encode()}
    for name, own in {"tagger": tagger.files() if tagger else {}, **(parts or {})}.items():
        files |= {f"{name}/{path}": content for path, content in own.items()}
    return _zipped(files | {f"classes/{path}": content for path, content in _class_files(classes).items()})


def with_classes(model: bytes, classes: Iterable[SpanClass]) -> bytes:
    """Return the model file with the names and definitions of a project's own classes."""
    return with_part(model, "classes", _class_files(classes))


def classes_of(model: bytes) -> list[SpanClass]:
    with refusing_damage():
        described = json.loads(part(model, "classes").get("own.json", "[]"))
        return [SpanClass(**{**entry, "examples": tuple(entry["examples"])}) for entry in described]


def _class_files(classes: Iterable[SpanClass]) -> Files:
    own = [asdict(entry) for entry in classes if entry.code not in BY_CODE]
    return {"own.json": json.dumps(own).encode()} if own else {}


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


def dictionary_files(dictionaries: Dictionaries) -> dict[str, bytes]:
    files = {f"dictionaries/{name}.json": _listed(terms) for name, terms in dictionaries.terms.items()}
    return files | {"preferred.json": json.dumps(dict(dictionaries.preferred), sort_keys=True).encode()}


def read_dictionaries(files: Files) -> Dictionaries:
    paths = [path for path in files if path.startswith("dictionaries/")]
    terms = {path.removeprefix("dictionaries/").removesuffix(".json"): _unlisted(files[path]) for path in paths}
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
        if json.loads(archive.read(_MANIFEST))["format"] not in range(1, _FORMAT + 1):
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
