"""The drugs and doses that a post names, and each statement's dose, strength and timing. No heavy library is loaded."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

from medlabel.learning.reader.examples import Passage
from medlabel.learning.reader.post_drugs import PostDrugs
from medlabel.learning.reader.words import Words
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Labelled
from medlabel.text.layers import layered_spans
from medlabel.text.starter import starter_dictionaries
from medlabel.text.statements import Statement

_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_NUMBER = r"(?:\d{1,6}(?:,\d{3})?(?:\.\d{1,4})?|\.\d{1,4})"
_MIXED = (  # “1 1/2” or “two and a half”, but not “one half”
    rf"(?P<whole>\d|{'|'.join(_NUMBER_WORDS)})(?:[ -]?(?=[½¼¾])|[ -](?=\d)| (?:and|&) (?:a )?)"
    r"(?P<part>half\b|1/[24]|3/4|[½¼¾])(?!\d)"
)
_AMOUNT = rf"(?P<amount>{_MIXED}|{_NUMBER}(?: ?[/-] ?{_NUMBER}){{0,2}}|[½¼¾]|(?:half|{'|'.join(_NUMBER_WORDS)})\b)"
_FRACTIONS = {"half": "0.5", "1/2": "0.5", "½": "0.5", "1/4": "0.25", "¼": "0.25", "3/4": "0.75", "¾": "0.75"}
_AT_MOST_ONE = re.compile(r"1|0\.\d+")
_MEASURES = {
    "mg": "mgs?|mgms?|mill?igrams?",
    "mcg": "mcgs?|[µμu]g|micrograms?",
    "g": "g|gms?|grams?",
    "ml": "mls?|ccs?|millilit(?:re|er)s?",
    "iu": "iu",
    "meq": "meq",
}
_FORMS = {"tablet": "(?:tab|tablet|pill)s?", "capsule": "cap(?:sule|let)?s?", "patch": "patch(?:es)?"} | {
    form: f"{form}s?"
    for form in ("unit", "puff", "spray", "drop", "injection", "shot", "sachet", "teaspoon", "tablespoon")
}
_UNIT = "|".join(f"(?P<{name}>{spellings})" for name, spellings in (_MEASURES | _FORMS).items())
_OPENING = r"(?=[\d.½¼¾efhnost])(?<![\d/])(?<![a-z](?=[a-z.]))"  # the first part only saves time
_DOSE = re.compile(rf"{_OPENING}{_AMOUNT}(?:[ -]?(?:of )?(?:an? )?(?:{_UNIT})\b(?!/d?l\b))?", re.I)
# A number after a drug's name is its strength, unless it counts something else: “Zoloft 3 weeks ago”.
_AFTER_STRENGTH = re.compile(
    r"\s*(?:$|[\n,;:)!?]|\.(?!\d)|(?:and|but|or|for|at|in|since|with|to|which|it|i|is|was|has|g[ai]ve|ma[dk]e|cause|did"
    r"|help|work|daily|once|twice|three|four|every|each|per|a|\d ?(?:x|times)|[cesx]r|ir|xl)"
    r"(?:s|d|ed)?\b(?! ?\d+ [dwmy]))",
    re.I,
)
_MILD = re.compile(r"\b(?:slight|mild|moderate|minor|minimal|marginal|somewhat|fairly|part|little|bit|tad|kinda|sorta)")
_STRONG = re.compile(r"very|severe|extreme|intense|excessive|really|major|massive")
_REACH = 14  # tokens


@dataclass(frozen=True)
class NamedDrug:
    name: str
    start: int | None = None  # of its first mention; None if only the column or the parent names it
    end: int | None = None


@dataclass(frozen=True)
class Dose:
    drug: str  # blank if it cannot be told
    dose: str  # in one spelling: “50 mg”
    start: int
    end: int


@dataclass(frozen=True)
class StatementDetails:
    dose: str = ""
    strength: str = ""  # mild or strong
    timing: tuple[int, int] | None = None


@dataclass(frozen=True)
class PostDetails:
    drugs: list[NamedDrug]  # all that the post is about
    doses: list[Dose]
    statements: list[StatementDetails]  # in the order in which the statements were given


def post_details(
    passage: Passage, statements: Sequence[Statement], dictionaries: Dictionaries | None = None
) -> PostDetails:
    terms = dictionaries or starter_dictionaries()
    post = Words(passage.text, passage.gold.spans if passage.gold else ())
    marked = _marked(post, passage.gold, terms)
    labels = {index: label for own, label in marked for index in own}
    drugs = PostDrugs(post, (own for own, label in marked if label == "D"), passage, terms)
    counted = [each for each in statements if each.counted and each.drug]
    for each in counted:  # the reader finds drugs that the dictionary lacks
        if each.drug_start is not None and each.drug_end is not None:
            own = post.covering(each.drug_start, each.drug_end)
            if own and all(labels.get(index) != "D" for index in own):
                drugs.names[own] = each.drug
    doses = list(_doses(post, drugs))
    return PostDetails(_named(post, drugs, counted), doses, list(_details(post, labels, doses, statements)))


def _marked(post: Words, gold: Labelled | None, terms: Dictionaries) -> list[tuple[range, str]]:
    """Return the tokens and the class of each span: a person's, or else the dictionaries'."""
    if gold:
        spans = layered_spans([gold, Labelled(terms.label(post.text), ())])
        return [(post.covering(*span.edges), span.label) for span in spans]
    return [(range(start, end), label) for start, end, label in terms.label_words(post.folded)]


def _details(
    post: Words, labels: dict[int, str], doses: Sequence[Dose], statements: Sequence[Statement]
) -> Iterator[StatementDetails]:
    """The same words have a statement for each drug that they could be about, so they are looked at only once."""
    in_post, in_sentence = defaultdict[str, set[str]](set), defaultdict[tuple[str, int], set[str]](set)
    for dose in doses:
        if dose.drug:
            in_post[dose.drug].add(dose.dose)
            in_sentence[dose.drug, post.sentence_of[post.covering(dose.start, dose.end).start]].add(dose.dose)
    for edges, same_words in groupby(statements, attrgetter("start", "end")):
        if not (own := post.covering(*edges)):
            yield from (StatementDetails() for _ in same_words)
            continue
        plain = StatementDetails("", _strength(post, labels, own), _timing(post, labels, own))
        for each in same_words:  # its drug's dose in its sentence, or else the only one in the post
            named = in_sentence.get((each.drug, post.sentence_of[own.start])) or in_post[each.drug]
            yield StatementDetails(next(iter(named)), plain.strength, plain.timing) if len(named) == 1 else plain


def _named(post: Words, drugs: PostDrugs, counted: Sequence[Statement]) -> list[NamedDrug]:
    found: dict[str, NamedDrug] = {}
    for at, name in drugs.specific.items():
        if at.start not in post.quoted:
            found.setdefault(name, NamedDrug(name, *post.edges(at)))
    for each in counted:
        found.setdefault(each.drug, NamedDrug(each.drug, each.drug_start, each.drug_end))
    return [*found.values(), *(NamedDrug(name) for name in drugs.listed if name not in found)]


def _doses(post: Words, drugs: PostDrugs) -> Iterator[Dose]:
    ending = {at.stop: name for at, name in drugs.names.items()}
    starting = {at.start: name for at, name in drugs.names.items()}
    inside = {index for at in drugs.names for index in at}
    for match in _DOSE.finditer(post.text):
        own, amount, unit = post.covering(*match.span()), _spelt(match["amount"]), match.lastgroup
        if not own or own.start in post.quoted or own.start in inside:
            continue
        follows = ending.get(own.start - (post.words[own.start - 1] in ("(", "-", ":")))
        precedes = starting.get(own.stop + (post.words[own.stop : own.stop + 1] == ["of"]))
        if unit != "amount":
            if match["whole"]:
                amount = _spelt(match["whole"]) + _FRACTIONS[match["part"].lower()].removeprefix("0")
            amount = _FRACTIONS.get(amount, amount)
            plural = "" if unit in _MEASURES or _AT_MOST_ONE.fullmatch(amount) else "es" if unit == "patch" else "s"
            drug = follows or precedes or (drugs.plain_link(own) or ("",))[0]
            yield Dose(drug, f"{amount} {unit}{plural}", *match.span())
        elif (
            not match["whole"]
            and _is_strength(match["amount"])
            and ((follows and _AFTER_STRENGTH.match(post.text, match.end())) or (precedes and "/" in amount))
        ):
            yield Dose(follows or precedes or "", amount, *match.span())


def _is_strength(amount: str) -> bool:
    """Without a unit, a small whole number is more often a count, 1/2 a part of a tablet, and 2019 a year."""
    return bool(re.fullmatch(r"[\d./ -]+", amount)) and not re.fullmatch(
        r"\d(?: ?[/-] ?\d)?|(?:19|20)(?!00)\d\d", amount
    )


def _spelt(amount: str) -> str:
    amount = "".join(amount.lower().replace(",", "").split())
    if amount in _NUMBER_WORDS:
        return str(_NUMBER_WORDS.index(amount) + 1)
    return re.sub(r"^\.", "0.", re.sub(r"(\.\d*[1-9])0+$|\.0+$", r"\1", amount))


def _strength(post: Words, labels: dict[int, str], own: range) -> str:
    """Read the intensifier in “very bad nausea” or in “the nausea was mild”."""
    near = [own.start - 1 - (labels.get(own.start - 1) == "N")]
    near += [own.stop + 1] if post.cues[own.stop : own.stop + 1] == ["BE"] else []
    words = " ".join(post.words[index] for index in near if labels.get(index) == "INT")
    if _MILD.search(words) or _MILD.match(post.phrase(own)):
        return "mild"
    return "strong" if words or _STRONG.match(post.phrase(own)) else ""


def _timing(post: Words, labels: dict[int, str], own: range) -> tuple[int, int] | None:
    """Return the nearest time expression in the clause, with its number."""
    sentence, times = post.sentences[post.sentence_of[own.start]], []
    for side in (range(own.start - 1, sentence.start - 1, -1), range(own.stop, sentence.stop)):
        for distance, index in enumerate(side[:_REACH]):
            if post.cues[index] == "BUT":
                break
            if labels.get(index) == "TMCO":
                times.append((distance, index))
                break
    if not times:
        return None
    first = last = min(times)[1]
    while first > sentence.start and labels.get(first - 1) in ("CD", "TMCO"):
        first -= 1
    while last + 1 < sentence.stop and labels.get(last + 1) == "TMCO":
        last += 1
    return post.edges(range(first, last + 1))
