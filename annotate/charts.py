"""Charts: SVG drawn on the server by Matplotlib, readable in light and dark."""

import io
import re
import threading
from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.http import content_disposition_header

COLOURS = ("#2a8c82", "#d9772b", "#6a7fdb", "#c4558b", "#8a9a2b", "#8b8b8b")  # the first is the accent
INK = "#010203"  # stands for the text colour, which the SVG's own stylesheet sets
_THEME = "<style>svg{color:#1f2a2e}@media(prefers-color-scheme:dark){svg{color:#dde5e6}}</style>"
# Namespaces, metadata, and the ids of groups, which two charts on one page would share.
_NOT_FOR_A_PAGE = re.compile(r'<metadata>.*?</metadata>| xmlns(?::\w+)?="[^"]*"|(?<=<g) id="[^"]*"', re.DOTALL)
_drawing = threading.Lock()  # Matplotlib's settings are global


def svg(draw: Callable[[Any], None], width: float = 6.4, height: float = 3.2, **grid: Any) -> str:
    """Call `draw` with the axes (an array of them if `grid` gives nrows or ncols), and return the chart as a file."""
    return _drawn(draw, width, height, **grid).replace("<defs>", f"<defs>{_THEME}", 1)


def inline_svg(draw: Callable[[Any], None], width: float, height: float) -> str:
    """Return a chart to stand inside a page, whose text colour it takes."""
    chart = _drawn(draw, width, height)
    return _NOT_FOR_A_PAGE.sub("", chart[chart.index("<svg") :])


def _drawn(draw: Callable[[Any], None], width: float, height: float, **grid: Any) -> str:
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    style: Any = {
        **dict.fromkeys(("text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color"), INK),
        "axes.prop_cycle": cycler(color=COLOURS),
        "axes.spines.top": False,
        "axes.spines.right": False,
        "font.size": 9,
        "legend.frameon": False,
        "svg.fonttype": "none",
        "svg.hashsalt": "medlabel",
        "text.parse_math": False,  # a dollar sign in a user's words stays a dollar sign
    }
    out = io.StringIO()
    with _drawing, matplotlib.rc_context(style):
        figure = Figure((width, height), layout="constrained")
        draw(figure.subplots(**grid))
        figure.savefig(out, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return out.getvalue().replace(INK, "currentColor")


def svg_response(request: HttpRequest, chart: str, name: str) -> HttpResponse:
    """Answer an `<img>`, or with `?download` a link that saves the chart."""
    headers = {
        "Content-Disposition": content_disposition_header("download" in request.GET, f"{name}.svg") or "",
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:",
    }
    return HttpResponse(chart, content_type="image/svg+xml", headers=headers)
