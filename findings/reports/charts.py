"""The report's charts: shares and odds ratios, each with its interval."""

from collections.abc import Sequence
from textwrap import shorten
from typing import Any

from annotate.charts import COLOURS, INK, inline_svg
from findings.counts.rows import Row

_ACCENT, _GREY = COLOURS[0], COLOURS[-1]
_WIDTH = 6.6


def shares_chart(rows: Sequence[Row]) -> str:
    """Draw the estimates with their intervals beside the counted shares, or without an audit the latter alone."""

    def draw(axes: Any) -> None:
        places, counted = _label_rows(axes, rows), [row["posts"] / row["drug_posts"] for row in rows]
        if rows[0].get("exact"):
            axes.barh(places, [row["share"] for row in rows], 0.62, color=_ACCENT, label="Exact: every post was read")
        elif "estimate" in rows[0]:
            low, share, high = ([row[key] for row in rows] for key in ("share_low", "share", "share_high"))
            axes.hlines(places, low, high, color=_ACCENT, linewidth=2)
            axes.plot(share, places, "o", color=_ACCENT, label="Estimate, with 95% interval", clip_on=False)
            axes.plot(counted, places, "x", color=INK, markersize=4.5, label="Counted")
        else:
            confirmed = [row["confirmed"] / row["drug_posts"] for row in rows]
            axes.barh(places, counted, 0.62, color=_GREY, alpha=0.5, label="Unchecked")
            if any(confirmed):
                axes.barh(places, confirmed, 0.62, color=_ACCENT, label="Confirmed by a person")
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
        axes.set_xlabel("Share of the posts about it")
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.2)

    return inline_svg(draw, _WIDTH, 0.95 + 0.235 * len(rows))


def odds_chart(rows: Sequence[Row]) -> str:
    def draw(axes: Any) -> None:
        from matplotlib.ticker import LogLocator, NullFormatter

        for place, row in zip(_label_rows(axes, rows), rows, strict=True):
            colour = _ACCENT if row["checked"] else _GREY
            axes.hlines(place, row["low"], row["high"], color=colour, linewidth=2)
            axes.plot(row["ratio"], place, "o", color=colour, markerfacecolor=colour if row["signal"] else "white")
        axes.axvline(1, color=INK, linewidth=0.8, linestyle=":")
        axes.set_xscale("log")
        low, high = axes.get_xlim()
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if high / low > 300 else (1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.set_xlabel("Reporting odds ratio, with 95% interval" + ("" if rows[0]["checked"] else " (unchecked)"))

    return inline_svg(draw, _WIDTH, 0.7 + 0.235 * len(rows))


def _label_rows(axes: Any, rows: Sequence[Row]) -> list[int]:
    places = list(range(len(rows)))
    axes.set_yticks(places, [shorten(row["effect"], 36, placeholder="…") for row in rows])
    axes.set_ylim(len(rows) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.grid(axis="x", color=_GREY, alpha=0.25, linewidth=0.6)
    axes.set_axisbelow(True)
    return places
