"""Our class for each of a file's classes, and our kind for each of its types of relation."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress

from medlabel.errors import UserError
from medlabel.formats.headers import column_name
from medlabel.text.classes import CLASSES, OUTSIDE, OWN_CODE, SpanClass, parse_label
from medlabel.text.statements import KINDS

# What other corpora call our classes and kinds. These are only offered: the user chooses.
_LIKELY_CLASSES = {
    **dict.fromkeys(("adr", "ade", "ae", "adverse", "adverse_effect", "adverse_event", "side_effect"), "SD"),
    **dict.fromkeys(("drug", "medication", "medicine", "treatment", "chemical"), "D"),
    **dict.fromkeys(("disease", "indication", "finding", "condition", "ssi", "di"), "SYM"),
    **dict.fromkeys(("anatomy", "body", "body_part"), "BPOC"),
    **dict.fromkeys(("date", "time", "duration", "frequency"), "TMCO"),
}
_LIKELY_KINDS = {
    "side_effect": re.compile(r"(^|_)(ad[re]|adverse|caus|induc)"),
    "indication": re.compile(r"(^|_)(reason|indicat|treat)"),
}
_KINDS = {column_name(name): kind for kind, title in KINDS.items() for name in (kind, title)}


def likely_class(theirs: str) -> str:
    return _LIKELY_CLASSES.get(column_name(theirs), "")


def likely_kind(theirs: str) -> str:
    return next((kind for kind, sign in _LIKELY_KINDS.items() if sign.search(column_name(theirs))), "")


class ClassMap:
    """With no `classes`, as in the library, a class that is not one of the 13 is taken for the user's own."""

    def __init__(self, mapped: Mapping[str, str], classes: Sequence[SpanClass] | None) -> None:
        self._classes, self.is_of_project = classes, classes is not None
        self._known: dict[str, str] = {}
        self._mapped = {theirs.strip().casefold(): ours for theirs, ours in mapped.items()}
        for ours in mapped.values():
            # A number among Hugging Face's tags is mapped to a whole tag, such as B-SD.
            if not self.own_kind(ours) and not self.own_class(re.sub(r"^[BIESLU]-", "", ours)):
                raise UserError(f"“{ours}” is not a class or a kind of statement. {self._listed()}")

    def own_class(self, name: str) -> str:
        """Return the code of the class that has this code or name, if there is one."""
        if name not in self._known:
            code = OUTSIDE if name.strip().casefold() in ("o", "other") else ""
            with suppress(UserError):
                code = code or parse_label(name, CLASSES if self._classes is None else self._classes)
            if not code and self._classes is None and OWN_CODE.fullmatch(column_name(name).upper()):
                code = column_name(name).upper()
            if len(self._known) > 10_000:
                self._known.clear()
            self._known[name] = code
        return self._known[name]

    def own_kind(self, name: str) -> str:
        return OUTSIDE if name.strip().casefold() == "o" else _KINDS.get(column_name(name), "")

    def label(self, theirs: str) -> str:
        """Return our class, or O for spans that are to be left out."""
        if not theirs.strip():
            raise UserError("A span has no class.")
        if code := self.find(theirs):
            return code
        raise UserError(f"“{theirs}” is not a class. {self._listed()} Map it to one of them, or to O to leave it out.")

    def find(self, theirs: str) -> str:
        """Return what `label` does, or nothing if the class is not known."""
        ours = self._mapped.get(theirs.strip().casefold(), theirs)
        if ours in KINDS and self._classes is None:  # the name is that of a relation too
            ours = theirs
        return self.own_class(ours) or self.own_class(theirs)

    def kind(self, theirs: str) -> str:
        """Return our kind, O for relations that are to be left out, or nothing if it is not known."""
        return self.own_kind(self._mapped.get(theirs.strip().casefold(), theirs)) or self.own_kind(theirs)

    def is_mapped(self, theirs: str) -> bool:
        return theirs.strip().casefold() in self._mapped

    def _listed(self) -> str:
        return f"The classes are {', '.join(c.code for c in self._classes or CLASSES if c.code != OUTSIDE)}."
