"""A simulated annotator, who turns a post's suggested statements into its gold with the pointer.

Each click or drag is one action. They delete and correct first, and then add from left to right.
tests/browser/test_editor_statements.py plays their gestures in Chromium.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from medlabel.text.spans import overlaps
from medlabel.text.statements import Statement

FLAGS = ("who", "stopped", "overall")


@dataclass(frozen=True)
class Gesture:
    kind: str  # delete, kind, next drug, select, words, add, drug, other words, drug's words, flag or finish
    row: Statement | None = None  # the suggestion, for a gesture on its line
    value: Any = None


class StatementAnnotator:
    """With `exact`, a suggestion is kept only if its words are the gold's; otherwise it is enough that they overlap."""

    def __init__(self, post: dict[str, Any], exact: bool) -> None:
        self.text, self.exact = post["text"], exact
        self.suggested = [Statement(**each) for each in post["statements"]]
        self.column = {each["drug"] for each in post["drugs"] if each["found_in"] == "column"}
        self.places: dict[str, list[tuple[int, int]]] = {}  # the drugs on offer, in the editor's order
        named = [(each["drug"], each.get("start"), each.get("end")) for each in post["drugs"]]
        for drug, start, end in [*named, *((each.drug, each.drug_start, each.drug_end) for each in self.suggested)]:
            if drug:
                self.places.setdefault(drug, []).extend([(start, end)] if end else [])

    def gestures(self, gold: Sequence[Statement]) -> list[Gesture]:
        fixes = [
            (self._corrections(own, right), own, right)
            for own in self.suggested
            for right in gold
            if self._fits(own, right)
        ]
        spare, missing, made, present = list(self.suggested), list(gold), [], []
        for corrections, own, right in sorted(fixes, key=lambda fix: len(fix[0])):
            if own in spare and right in missing and len(corrections) <= 1 + len(self._adding(right, [])):
                spare.remove(own)
                missing.remove(right)
                made += corrections
                present.append(replace(own, kind=right.kind, drug=self._offered(right) or ""))
        made += [Gesture("delete", own) for own in spare]
        for right in sorted(missing, key=lambda each: each.claim):
            made += self._adding(right, present)
            if not self._offered(right) and right.drug_start is not None and right.drug_end:
                self.places[right.drug] = [(right.drug_start, right.drug_end)]
            present.append(replace(right, drug=self._offered(right) or ""))
        return [*made, Gesture("finish")]

    def _fits(self, own: Statement, right: Statement) -> bool:
        return (own.start, own.end) == (right.start, right.end) if self.exact else overlaps(own, right)

    def _offered(self, right: Statement) -> str | None:
        """Return the editor's name for the gold's drug: the same name, or else one that has the same words."""
        if right.drug in self.places:
            return right.drug
        start, end = right.drug_start or 0, right.drug_end or 0
        return next((drug for drug, at in self.places.items() if any(s < end and start < e for s, e in at)), None)

    def _corrections(self, own: Statement, right: Statement) -> list[Gesture]:
        in_line = [Gesture("kind", own, right.kind)] if own.kind != right.kind else []
        drugs, wanted = list(self.places), self._offered(right)
        following = drugs[(drugs.index(own.drug) + 1 if own.drug else 0) % len(drugs)] if drugs else None
        details = self._flags(own, right)
        if wanted != own.drug and wanted and wanted == following:
            in_line.append(Gesture("next drug", own))
        elif wanted != own.drug:
            details += self._choosing(right)
        return [*in_line, *([Gesture("select", own)] if details else []), *details]

    def _adding(self, right: Statement, present: Sequence[Statement]) -> list[Gesture]:
        taken = {
            each.drug for each in present if (each.start, each.end, each.kind) == (right.start, right.end, right.kind)
        }
        default = min(
            (drug for drug in self.places if drug not in taken), key=lambda d: self._rank(d, right), default=None
        )
        made = [Gesture("words", value=(right.start, right.end)), Gesture("add", value=right.kind)]
        if default is None:  # the editor asks for the drug by itself
            made += self._choosing(right)[-1:]
        elif default != self._offered(right):
            made += self._choosing(right)
        return made + self._flags(Statement(0, 0, "", ""), right)

    def _rank(self, drug: str, effect: Statement) -> tuple[int, int]:
        """The order of static/editor/drugs.js."""
        ranks = [(1 if drug in self.column else 4, 0)]
        for start, end in self.places[drug]:
            same_sentence = not re.search(r"[.!?]\s|\n", self.text[min(end, effect.end) : max(start, effect.start)])
            tier = 0 if same_sentence else 2 if start < effect.start else 3
            ranks.append((tier, max(start - effect.end, effect.start - end, 0)))
        return min(ranks)

    def _choosing(self, right: Statement) -> list[Gesture]:
        if drug := self._offered(right):
            return [Gesture("drug", value=list(self.places).index(drug))]
        return [Gesture("other words"), Gesture("drug's words", value=(right.drug_start, right.drug_end))]

    def _flags(self, own: Statement, right: Statement) -> list[Gesture]:
        return [Gesture("flag", value=flag) for flag in FLAGS if getattr(own, flag) != getattr(right, flag)]


def peer_actions(gold: Sequence[Statement], shared_spans: bool) -> int:
    """Two actions for each span (its class, its words), three for a typed relation (its type, its two ends), one for
    each flag that is set, and one to finish. With `shared_spans`, a span that several statements have is drawn once."""
    spans = [span for each in gold for span in ((each.start, each.end), (each.drug_start, each.drug_end))]
    flags = sum((each.who != "self") + each.stopped + each.overall for each in gold)
    return 2 * len(set(spans) if shared_spans else spans) + 3 * len(gold) + flags + 1
