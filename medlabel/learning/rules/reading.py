"""Reading a labelled post: each thing that it says, and the drug that it says it of."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from medlabel.learning.rules.clauses import Clause, Unit, clauses_by_sentence
from medlabel.learning.rules.denials import denies_itself, with_lack
from medlabel.learning.rules.kinds import OUTCOMES, STRENGTHS, Kind
from medlabel.learning.rules.meaning import kind_of, verdict
from medlabel.text.classes import EFFECTS
from medlabel.text.dictionary import Dictionaries
from medlabel.text.drugs import drug_of, drugs_listed, is_family
from medlabel.text.spans import Span
from medlabel.text.vocabulary import phrase_of, starter_vocabulary

_MILD = re.compile(r"\b(?:slight|mild|moderate|minor|minimal|marginal|somewhat|fairly|part|little|bit|tad|kinda|sorta)")
_STRONG_INSIDE = re.compile(r"(?:very|severe|extreme|intense|excessive|really|major|massive)")
_AMOUNT = re.compile(r"\d|half|quarter|[½¼¾]")
_NUMBER_WORDS = {
    word: str(value)
    for value, word in enumerate(["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"], 1)
}
_UNITS = {
    "milligram": "mg",
    "miligram": "mg",
    "mgm": "mg",
    "microgram": "mcg",
    "µg": "mcg",
    "ug": "mcg",
    "tab": "tablet",
}
_MEASURES = frozenset({"mg", "mcg", "ml", "cc", "g", "gm", "iu", "meq"})
_LEADING_POINT = re.compile(r"(?<![\w.])\.$")


class Statement(NamedTuple):
    kind: Kind
    drug: str  # blank when it cannot be told
    start: int = 0
    end: int = 0
    phrase: str = ""  # the effect; blank for a dose, a drug's name or a verdict on the drug as a whole
    code: str = ""  # if a person or a file gave the span one
    dose: str = ""
    strength: int = 0  # an index of STRENGTHS
    timing: tuple[int, int] = (0, 0)


def complaints_in(dictionaries: Dictionaries) -> frozenset[str]:
    """Return the phrases that are known to name a complaint."""
    everyday = frozenset(phrase for phrase, _ in starter_vocabulary().votes)
    return everyday.union(*(dictionaries.terms.get(label, ()) for label in EFFECTS))


def read_post(text: str, spans: Sequence[Span], column: str, complaints: Collection[str]) -> list[Statement]:
    """`column` is the post's drug column, and `complaints` comes from `complaints_in`."""
    drugs = _Drugs(text, spans, column)
    statements = list(drugs.named())

    def denies(span: Span) -> bool:
        return span.label in EFFECTS and denies_itself(phrase_of(text[span.start : span.end]), complaints)

    for sentence in clauses_by_sentence(text, spans, denies):
        said = [
            statement._replace(drug=drugs.beside(statement) or drug)
            for clause, drug in zip(sentence, drugs.linked(sentence), strict=True)
            for statement in (*_doses(text, clause), *_effects(text, clause, complaints))
        ]
        statements += _with_doses(said)
    return _with_doses(statements)


class _Drugs:
    def __init__(self, text: str, spans: Sequence[Span], column: str) -> None:
        self.listed = drugs_listed(column)
        only = self.listed[0] if len(self.listed) == 1 else ""
        typed = {span: text[span.start : span.end] for span in spans if span.label == "D"}
        # Under the column "Mucinex DM", a writer's "Mucinex" is short for it.
        short = {span for span, name in typed.items() if only.startswith(f"{name.lower()} ")}
        self.names = {span: only if span in short else drug_of(name) for span, name in typed.items()}
        # "This antidepressant" stands for the drug, if the post has one.
        if self.listed or not all(map(is_family, self.names.values())):
            self.names = {span: name for span, name in self.names.items() if not is_family(name)}
        named = set(self.names.values())
        self.default = only or (named.pop() if len(named) == 1 and not self.listed else "")
        self._starting = {span.start: name for span, name in self.names.items() if text.endswith(" of ", 0, span.start)}
        self._ending = {span.end: name for span, name in self.names.items() if text.startswith(" ", span.end)}

    def named(self) -> Iterator[Statement]:
        first = {name: span for span, name in reversed(self.names.items())}
        yield from (Statement(Kind.NAMED, name, span.start, span.end) for name, span in first.items())
        yield from (Statement(Kind.NAMED, name) for name in self.listed if name not in first)

    def linked(self, sentence: Sequence[Clause]) -> list[str]:
        """Return each clause's drug: the sentence's, or with several there the clause's own."""
        by_clause = [{self.names[span] for span in clause.spans("D") if span in self.names} for clause in sentence]
        named = set().union(*by_clause)
        if len(named) < 2:
            return [named.pop() if named else self.default] * len(sentence)
        return [own.pop() if len(own) == 1 else "" for own in by_clause]

    def beside(self, said: Statement) -> str:
        """Return the drug next to a dose, as in “Zoloft 50 mg and 1 mg of Xanax”."""
        if said.kind != Kind.DOSE:
            return ""
        return self._ending.get(said.start - 1) or self._starting.get(said.end + len(" of "), "")


def _effects(text: str, clause: Clause, complaints: Collection[str]) -> list[Statement]:
    statements = []
    for index, (start, end, _, span) in enumerate(clause.units):
        if span and span.label in EFFECTS:
            phrase, around = phrase_of(text[start:end]), clause.around(index)
            kind, phrase = kind_of(span, around, phrase, complaints), with_lack(around.before, phrase)
            said = Statement(kind, "", start, end, phrase, span.code)
            statements.append(
                said._replace(strength=_strength(text, clause, index, phrase), timing=_timing(clause, index))
            )
    # The praise in "happy with the weight loss" is spent on the benefit.
    if not any(said.kind in (*OUTCOMES, Kind.BENEFIT) for said in statements) and (found := verdict(clause)):
        kind, index = found
        start, end, *_ = clause.units[index]
        statements.append(Statement(kind, "", start, end, timing=_timing(clause, index)))
    return statements


def _is(unit: Unit, label: str) -> bool:
    return unit.span is not None and unit.span.label == label


def _strength(text: str, clause: Clause, index: int, phrase: str) -> int:
    """Read the intensifier in "very bad nausea" or in "the nausea was mild"."""
    before, after = clause.units[max(index - 2, 0) : index], clause.units[index + 1 : index + 3]
    near = before if before and _is(before[-1], "N") else before[-1:]
    near += after[1:] if after and after[0].sign in ("is", "was", "are", "were") else []
    words = " ".join(text[unit.start : unit.end].lower() for unit in near if _is(unit, "INT"))
    if _MILD.search(words) or _MILD.match(phrase):
        return STRENGTHS.index("mild")
    return STRENGTHS.index("strong") if words or _STRONG_INSIDE.match(phrase) else 0


def _timing(clause: Clause, index: int) -> tuple[int, int]:
    """Return the offsets of the clause's nearest time expression, with its number."""
    units = clause.units
    times = [at for at in range(max(index - 12, 0), min(index + 13, len(units))) if _is(units[at], "TMCO")]
    if not times:
        return 0, 0
    first = last = min(times, key=lambda at: abs(at - index))
    while first and (_is(units[first - 1], "CD") or _is(units[first - 1], "TMCO")):
        first -= 1
    return units[first].start, units[last].end


def _doses(text: str, clause: Clause) -> Iterator[Statement]:
    units = clause.units
    for index, unit in enumerate(units):
        if index and _is(unit, "DOSE") and _is(units[index - 1], "CD"):
            first = index - 1
            while first > 1 and units[first - 1].sign in ("/", "-") and _is(units[first - 2], "CD"):  # 25/100 mg
                first -= 2
            start = units[first].start
            start -= bool(_LEADING_POINT.search(text, max(start - 1, 0), start))
            dose = _dose(text[start : units[index - 1].end], text[unit.start : unit.end])
            if dose:
                yield Statement(Kind.DOSE, "", start, unit.end, dose=dose, timing=_timing(clause, index))


def _dose(amount: str, unit: str) -> str:
    """Give one spelling to “50MG”, “50 mgs” and “50 milligrams”. “One dose” names no amount."""
    amount = "".join(amount.lower().replace(",", "").split())
    amount = re.sub(r"^\.", "0.", re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", _NUMBER_WORDS.get(amount, amount)))
    unit = re.sub(r"(?<=ch)es$|s$", "", " ".join(unit.lower().split()))
    unit = _UNITS.get(unit, unit)
    if unit in ("dose", "dosage") or not _AMOUNT.match(amount) or len(amount + unit) > 40:
        return ""
    plural = "" if unit in _MEASURES or "/" in unit or amount in ("1", "half") else "es" if unit[-2:] == "ch" else "s"
    return f"{amount} {unit}{plural}"


def _with_doses(statements: list[Statement]) -> list[Statement]:
    """Give each statement that lacks a dose its drug's, if only one is named among these."""
    doses: dict[str, set[str]] = {}
    for statement in statements:
        if statement.kind == Kind.DOSE and statement.drug:
            doses.setdefault(statement.drug, set()).add(statement.dose)
    only = {drug: named.pop() for drug, named in doses.items() if len(named) == 1}
    return [said._replace(dose=only[said.drug]) if said.drug in only and not said.dose else said for said in statements]
