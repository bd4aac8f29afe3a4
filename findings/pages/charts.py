"""The findings' charts, as SVG. Each says how much of it people have confirmed."""

from typing import Any

from annotate.charts import COLOURS, INK, svg
from findings.audits.results import Estimator
from findings.audits.summary import audited
from findings.counts.findings import Findings
from findings.pages.opening import CAVEAT
from medlabel.wording import percent

_MOST_BARS = 15


def side_effects_chart(findings: Findings) -> str:
    rows = audited(Estimator(findings), "findings", findings.findings("side_effect")[:_MOST_BARS])
    drug = findings.query.drug

    def draw(axes: Any) -> None:
        places, confirmed = range(len(rows)), [row["confirmed"] for row in rows]
        bars = axes.barh(places, [row["posts"] for row in rows], color=COLOURS[0], alpha=0.35, label="Unchecked")
        axes.barh(places, confirmed, color=COLOURS[0], label="Confirmed")
        if estimated := [(at, row["estimate"], row["low"], row["high"]) for at, row in enumerate(rows) if "low" in row]:
            audited_places, estimates, lows, highs = zip(*estimated, strict=True)
            axes.hlines(audited_places, lows, highs, color=INK, linewidth=1)
            axes.plot(estimates, audited_places, "o", color=INK, markersize=4, label="Estimate, with 95% interval")
        else:
            axes.bar_label(bars, padding=3)
        names = [_quoted(row["effect"], row["coded"]) for row in rows]
        if drug is None:
            names = [f"{name}, {row['drug'] or 'no drug'}" for name, row in zip(names, rows, strict=True)]
        axes.set_yticks(places, map(_short, names))
        axes.invert_yaxis()
        axes.locator_params(axis="x", integer=True)
        axes.margins(x=0.08, y=0.02)
        of_drug = "" if drug is None else f" of {_short(drug or 'no drug')}"
        axes.set_xlabel(f"Posts that report it{of_drug}\n{CAVEAT}")
        if rows:
            axes.figure.legend(loc="outside upper right", ncols=3)

    return svg(draw, height=1.2 + 0.24 * len(rows))


def trend_chart(findings: Findings) -> str:
    periods = findings.trend()
    names = [each["period"] for each in periods]
    places = [int(name[:4]) * 12 + int(name[5:]) if "-" in name else int(name) for name in names]
    posts, harms, helps = ([each[name] for each in periods] for name in ("posts", "side_effect", "improved"))
    confirmed = sum(each["confirmed_side_effect"] + each["confirmed_improved"] for each in periods)

    def draw(axes: Any) -> None:
        axes.bar(places, posts, color=COLOURS[-1], alpha=0.3, label="All posts")
        axes.plot(places, harms, "o-", color=COLOURS[1], markersize=3, label="Side effect")
        axes.plot(places, helps, "s--", color=COLOURS[0], markersize=3, label="Improved")
        step = max((max(places, default=0) - min(places, default=0)) // 6, 1)
        labelled: dict[int, str] = {}
        for place, name in zip(places, names, strict=True):
            if place - max(labelled, default=-step) >= step:
                labelled[place] = name
        axes.set_xticks(list(labelled), list(labelled.values()))
        axes.locator_params(axis="y", integer=True)
        axes.set(ylabel="Posts", xlabel=_caption(confirmed, sum(harms) + sum(helps)))
        axes.figure.legend(loc="outside upper center", ncols=3)

    return svg(draw)


def heat_map_chart(findings: Findings) -> str:
    heat = findings.heat_map()
    shares = heat.shares
    caption = _caption(sum(map(sum, heat.confirmed)), sum(map(sum, heat.posts)))

    def draw(axes: Any) -> None:
        if shares:
            from matplotlib.colors import LinearSegmentedColormap

            colours = LinearSegmentedColormap.from_list("heat", [(COLOURS[0], 0.03), (COLOURS[0], 0.8)])
            axes.pcolormesh(shares, cmap=colours, vmin=0)
        for y, row in enumerate(shares):
            for x, share in enumerate(row):
                axes.text(x + 0.5, y + 0.5, percent(share) if share else "", ha="center", va="center")
        axes.set_xticks([x + 0.5 for x in range(len(heat.drugs))], map(_short, heat.drugs), rotation=35, ha="right")
        names = (_short(_quoted(name, name not in heat.uncoded)) for name in heat.effects)
        axes.set_yticks([y + 0.5 for y in range(len(shares))], names)
        axes.invert_yaxis()
        axes.set_xlabel(f"Share of each drug's posts\n{caption}")

    return svg(draw, width=max(3.5 + 0.55 * len(heat.drugs), 6), height=2 + 0.26 * len(shares))


def _caption(confirmed: int, reports: int) -> str:
    return f"{confirmed:,} of these reports confirmed, {reports - confirmed:,} unchecked.\n{CAVEAT}"


def _quoted(effect: str, coded: bool) -> str:
    return effect if coded else f"“{effect}”"


def _short(name: str, most: int = 34) -> str:
    printable = "".join(filter(str.isprintable, name))  # XML has no way to write a control character
    return printable if len(printable) <= most else f"{printable[: most - 1]}…"
