"""An experiment's report as files, each with the settings and versions needed to repeat it."""

from django.http import Http404, HttpRequest
from django.http.response import HttpResponseBase
from django.utils.html import escape

from annotate.charts import svg, svg_response
from annotate.downloads import csv_download, download
from medlabel.text.classes import MERGED
from training.experiments.models import Experiment
from training.experiments.store import about, report_of


def report_file(request: HttpRequest, experiment: Experiment, name: str) -> HttpResponseBase:
    """Answer with `report.csv`, `report.tex`, or a class's plot such as `SD.svg`."""
    from training.experiments import tables

    design, stem = experiment.design, f"{experiment.project.slug}-experiment-{experiment.pk}"
    label = name.removesuffix(".svg")
    if name not in ("report.csv", "report.tex") and (
        label == name or label not in (*experiment.project.span_classes, MERGED)
    ):
        raise Http404("Ask for report.csv, report.tex, or a class's plot such as SD.svg.")
    report, notes = report_of(experiment), about(experiment)
    if name == "report.csv":
        return csv_download(stem, tables.CSV_HEADER, tables.csv_rows(design, report, notes))
    if name == "report.tex":
        return download([tables.latex(design, report, notes).encode()], f"{stem}.tex", "application/x-tex")
    panels = len(design.dictionary_shares)
    chart = svg(
        lambda axes: tables.draw_tokens(axes, design, report, label, merged=label == MERGED),
        width=max(2.1 * panels, 7),
        height=3,
        ncols=panels,
        sharey=True,
        squeeze=False,
    )
    description = escape("\n".join(f"{name}: {value}" for name, value in notes.items()))
    return svg_response(request, chart.replace("</svg>", f"<desc>{description}</desc></svg>"), f"{stem}-{label}")
