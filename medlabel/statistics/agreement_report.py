"""What the κ report holds, and its JSON and CSV forms."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, or the reason why there is none."""

    value: float | None = None
    low: float | None = None
    high: float | None = None
    undefined: str | None = None

    def fields(self, name: str) -> dict[str, Any]:
        interval = None if self.low is None else [self.low, self.high]
        return {name: self.value, "interval": interval, "undefined": self.undefined}


@dataclass(frozen=True)
class PairRow:
    annotators: tuple[str, str]
    posts: int
    tokens: int
    kappa: Estimate
    merged: Estimate
    span_f1: float | None

    def fields(self) -> dict[str, Any]:
        counts = {"posts": self.posts, "tokens": self.tokens}
        return {**counts, **self.kappa.fields("kappa"), "merged": self.merged.fields("kappa"), "span_f1": self.span_f1}


@dataclass(frozen=True)
class ClassRow:
    label: str
    kappa: Estimate
    span_f1: float | None
    spans: int  # on either side, over all pairs


@dataclass(frozen=True)
class Disagreement:
    id: int
    key: str
    annotators: int
    tokens: float  # on which a pair differs, on average
    settled: bool


@dataclass(frozen=True)
class StatementPair:
    annotators: tuple[str, str]
    posts: int
    links: int  # drugs and effects that either linked
    f1: Estimate
    kappa: Estimate

    def fields(self) -> dict[str, Any]:
        return {"annotators": self.annotators, "posts": self.posts, "links": self.links, **_f1_and_kappa(self)}


@dataclass(frozen=True)
class StatementReport:
    """`f1`, `kappa` and `confusion` pool the links of all pairs."""

    posts: int
    f1: Estimate
    kappa: Estimate
    pairs: list[StatementPair]
    kinds: list[str]
    confusion: list[list[int]]

    def fields(self) -> dict[str, Any]:
        pairs, confusion = [pair.fields() for pair in self.pairs], {"kinds": self.kinds, "links": self.confusion}
        return {"posts": self.posts, **_f1_and_kappa(self), "pairs": pairs, "confusion": confusion}


def _f1_and_kappa(row: StatementPair | StatementReport) -> dict[str, Any]:
    return {"f1": row.f1.value, "f1_interval": row.f1.fields("f1")["interval"], **row.kappa.fields("kappa")}


@dataclass(frozen=True)
class AgreementReport:
    posts: int
    mean: Estimate
    merged: Estimate
    alpha: Estimate | None  # for three or more annotators
    span_f1: float | None
    pairs: list[PairRow]
    against_gold: list[PairRow]
    classes: list[ClassRow]
    labels: list[str]
    confusion: list[list[int]]
    disagreements: list[Disagreement]
    statements: StatementReport | None = None
    # Labels that were finished with another's in view do not count.
    left_out: int = 0  # posts that thereby have no two annotators left
    annotations_left_out: int = 0
    earlier_version: int = 0  # posts on which someone counts as they stood before

    def as_json(self) -> dict[str, Any]:
        return {
            "posts": self.posts,
            "pairs": [{"annotators": pair.annotators, **pair.fields()} for pair in self.pairs],
            "mean": self.mean.fields("kappa"),
            "merged": self.merged.fields("kappa"),
            "alpha": self.alpha and self.alpha.fields("alpha"),
            "span_f1": self.span_f1,
            "classes": [
                {"label": row.label, **row.kappa.fields("kappa"), "span_f1": row.span_f1} for row in self.classes
            ],
            "against_gold": [{"annotator": row.annotators[0], **row.fields()} for row in self.against_gold],
            "confusion": {"labels": self.labels, "tokens": self.confusion},
            "disagreements": [asdict(post) for post in self.disagreements],
            "statements": self.statements and self.statements.fields(),
            "left_out": self.left_out,
            "annotations_left_out": self.annotations_left_out,
            "earlier_version": self.earlier_version,
        }

    def csv_rows(self) -> Iterator[list[Any]]:
        """Yield rows under CSV_HEADER."""

        def row(measure: str, who: tuple[str, str], posts: int, estimate: Estimate, f1: float | None = None) -> list:
            return [measure, *who, posts, estimate.value, estimate.low, estimate.high, f1, estimate.undefined]

        nobody = ("", "")
        yield row("mean kappa", nobody, self.posts, self.mean, self.span_f1)
        yield row("mean kappa, SYM and SD merged", nobody, self.posts, self.merged)
        if self.alpha:
            yield row("Krippendorff's alpha", nobody, self.posts, self.alpha)
        for entry in self.classes:
            yield row("class kappa", (entry.label, ""), self.posts, entry.kappa, entry.span_f1)
        for measure, pairs in (("pair kappa", self.pairs), ("kappa against gold", self.against_gold)):
            for pair in pairs:
                yield row(measure, pair.annotators, pair.posts, pair.kappa, pair.span_f1)
                yield row(f"{measure}, SYM and SD merged", pair.annotators, pair.posts, pair.merged)
        for first, tokens in zip(self.labels, self.confusion, strict=True):
            for second, number in zip(self.labels, tokens, strict=True):
                yield row("confusion tokens", (first, second), self.posts, Estimate(number))
        if stated := self.statements:
            yield row("statement F1", nobody, stated.posts, stated.f1)
            yield row("statement kappa", nobody, stated.posts, stated.kappa)
            for two in stated.pairs:
                yield row("pair statement F1", two.annotators, two.posts, two.f1)
                yield row("pair statement kappa", two.annotators, two.posts, two.kappa)
        yield row("posts left out as not blind", nobody, self.left_out, Estimate(self.left_out))
        yield row("posts taken from an earlier version", nobody, self.earlier_version, Estimate(self.earlier_version))

    @property
    def blindness(self) -> str:
        """Say what was left out or taken from an earlier version."""
        more = f" ({self.annotations_left_out:,} annotations)" if self.annotations_left_out > self.left_out else ""
        return (
            "Only what each person finished before they could see another’s labels counts."
            f" Posts left out for that reason: {self.left_out:,}{more}."
            f" Posts taken from an earlier version: {self.earlier_version:,}."
        )


CSV_HEADER = ("measure", "first", "second", "posts", "value", "low", "high", "span_f1", "undefined")
