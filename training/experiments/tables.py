"""The report as tables, CSV, LaTeX and charts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from medlabel.learning.experiments.design import Design
from medlabel.learning.experiments.report import MEASURES, POOLED_FROM, Entry, Results

CSV_HEADER = (
    *("measure", "class", "sym_and_sd_merged", "dictionary_share", "training_share", "cells"),
    *(f"{side}{part}" for side in ("first", "second", "gain") for part in ("", "_low", "_high")),
    *("mcnemar_p", "cautious_p", "note"),
)
SECTIONS = {
    "F1 (the paper’s Table 2)": ("macro_f1", "micro_f1"),
    "Accuracy test (the paper’s Table 3)": ("macro_only", "micro_only"),
    "Span F1": ("strict_f1", "relaxed_f1"),
}


@dataclass(frozen=True)
class ScoreTable:
    title: str
    digits: int
    sides: tuple[str, str]
    columns: list[str]  # training shares
    rows: list[tuple[bool, str, list[Entry | None]]]  # merged, dictionary share and an entry for each column


def share_name(share: int, among: tuple[int, ...]) -> str:
    pooled = [other for other in among if other >= POOLED_FROM] if share == POOLED_FROM else [share]
    return f"{pooled[0]}%" if len(pooled) == 1 else f"≥{pooled[0]}%"


def table(design: Design, report: Results, measure: str) -> ScoreTable:
    entries = {entry.setting: entry for entry in report.entries if entry.measure == measure}
    columns = sorted({setting.training_share for setting in entries})
    rows = [
        (merged, share_name(share, design.dictionary_shares), [entries.get((merged, share, own)) for own in columns])  # type: ignore[call-overload]
        for merged, share in sorted({setting[:2] for setting in entries})
    ]
    names = [share_name(share, design.training_shares) for share in columns]
    if measure.endswith("only"):
        return ScoreTable(MEASURES[measure][0], 2, (f"X₁₂, {design.first}", f"X₂₁, {design.second}"), names, rows)
    return ScoreTable(MEASURES[measure][0], 1, (design.first, design.second), names, rows)


def csv_rows(design: Design, report: Results, about: Mapping[str, str]) -> Iterator[list[Any]]:
    for entry in report.entries:
        merged, dictionary, training = entry.setting
        shares = share_name(dictionary, design.dictionary_shares), share_name(training, design.training_shares)
        values = *entry.first, *entry.second, *entry.gain
        yield [entry.measure, "", merged, *shares, entry.cells, *values, "", "", ""]
    for test in report.tests:
        merged, dictionary, training = test.setting
        tested = *test.x12, *test.x21, test.x21.value - test.x12.value, "", "", test.p, test.cautious_p
        yield ["tokens_only", test.label, merged, f"{dictionary}%", f"{training}%", test.cells, *tested, ""]
    for name, value in {"verdict": report.verdict, **about}.items():
        yield [name, *[""] * (len(CSV_HEADER) - 2), value]


def latex(design: Design, report: Results, about: Mapping[str, str]) -> str:
    lines = [f"% {name}: {value}" for name, value in {"verdict": report.verdict, **about}.items()]
    lines.append(r"% Needs \usepackage{booktabs,graphicx}.")
    for measure in (measure for measures in SECTIONS.values() for measure in measures):
        lines += ["", *_latex_table(table(design, report, measure))]
    return "\n".join(lines) + "\n"


def _latex_table(shown: ScoreTable) -> Iterator[str]:
    def row(*cells: str) -> str:
        line = " & ".join(cells).replace("%", r"\%").replace("≥", r"$\geq$")
        return line.replace("X₁₂", "$X_{12}$").replace("X₂₁", "$X_{21}$") + r" \\"

    def numbers(entry: Entry | None) -> list[str]:
        if entry is None:
            return ["--"] * 3
        gain, low, high = (f"{value:+.{shown.digits}f}" for value in entry.gain)
        return [
            *(f"{side.value:.{shown.digits}f}" for side in (entry.first, entry.second)),
            f"${gain}$ $[{low}, {high}]$",
        ]

    yield r"\begin{table*}\centering"
    yield rf"\caption{{{shown.title}, in percent, by training share. Gains have 95\% intervals.}}"
    yield rf"\resizebox{{\textwidth}}{{!}}{{\begin{{tabular}}{{ll{'rrr' * len(shown.columns)}}}\toprule"
    yield row("", "", *(rf"\multicolumn{{3}}{{c}}{{{name}}}" for name in shown.columns))
    yield row("Classes", "Dictionary", *[*shown.sides, "gain"] * len(shown.columns)) + r" \midrule"
    for merged, share, entries in shown.rows:
        yield row("SYM+SD merged" if merged else "All", share, *(cell for entry in entries for cell in numbers(entry)))
    yield r"\bottomrule\end{tabular}}\end{table*}"


def draw_tokens(panels: Any, design: Design, report: Results, label: str, merged: bool) -> None:
    """Plot X₁₂ and X₂₁ against the training share, with a panel for each dictionary share."""
    for panel, share in zip(panels.flat, design.dictionary_shares, strict=True):
        tests = [test for test in report.tests if test.label == label and test.setting[:2] == (merged, share)]
        shares = [test.setting.training_share for test in tests]
        for name, contender, mark in (("x12", design.first, "s--"), ("x21", design.second, "o-")):
            values = [getattr(test, name) for test in tests]
            title = f"{'X₁₂' if name == 'x12' else 'X₂₁'}: only {contender}"
            panel.plot(shares, [value.value for value in values], mark, label=title, markersize=4, clip_on=False)
            panel.fill_between(shares, [value.low for value in values], [value.high for value in values], alpha=0.2)
        panel.set(title=f"Dictionary {share}%", xlabel="Training share, %", xticks=design.training_shares)
    panels.flat[0].set(ylabel=f"{label} tokens right", ylim=(0, max(panels.flat[0].get_ylim()[1], 1)))
    panels.flat[0].figure.legend(*panels.flat[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
