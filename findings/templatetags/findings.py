"""The numbers of the findings' pages, and the links between the pages. Each link keeps the page's filters."""

import math
from typing import Any

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from findings.counts.crosstab import SplitCell
from findings.counts.query import BY_WHO, FILTERS, NOT_COUNTED
from findings.counts.rows import Row
from findings.mentions.models import DOSE, NAMED
from medlabel.text.statements import KINDS, OTHER, SELF
from medlabel.wording import percent

register = template.Library()

_KIND_NAMES = KINDS | {DOSE: "dose", NAMED: "names the drug", NOT_COUNTED: "below the counting threshold"}
_WHOSE = {SELF: "the writer’s own", OTHER: "someone else’s"}


def _kept(context: RequestContext) -> dict[str, str]:
    given = context.request.GET
    kept = {key: given[key] for key in FILTERS if given.get(key)}
    # A split holds from page to page only with one of its values, which may be blank.
    return kept | {"value": given["value"]} if "value" in given else {k: v for k, v in kept.items() if k != "split"}


@register.simple_tag(takes_context=True)
def filtered(context: RequestContext, name: str, *arguments: str, **query: Any) -> str:
    wanted = {key: value for key, value in (_kept(context) | query).items() if value is not None}
    return reverse(name, args=[context["project"].slug, *arguments], query=wanted)


@register.simple_tag(takes_context=True)
def kept_filters(context: RequestContext, *names: str) -> str:
    """Carry these filters, or all, through a form."""
    pairs = (pair for pair in _kept(context).items() if pair[0] in names or not names)
    return format_html_join("", '<input type="hidden" name="{}" value="{}">', pairs)


@register.simple_tag(takes_context=True)
def behind(context: RequestContext, count: int | None, confirmed: int | None = None, **query: Any) -> str:
    """Show a count, which opens the sentences behind it, and how much of it is confirmed."""
    if not count:
        return format_html('<span class="nil">{}</span>', "–" if count is None else "0")
    link = format_html('<a href="{}">{}</a>', filtered(context, "findings-sentences", **query), f"{count:,}")
    return link if confirmed is None else format_html("{}{}", link, dial(confirmed, count))


@register.simple_tag(takes_context=True)
def behind_cell(context: RequestContext, cell: SplitCell) -> str:
    return behind(context, cell.posts, cell.confirmed, **cell.filters)


@register.simple_tag
def dial(confirmed: int, count: int) -> str:
    """Show the confirmed share as a circle, which is empty only if none is confirmed and full only if all are."""
    eighths = 8 if confirmed >= count else min(math.ceil(8 * confirmed / count), 7)
    words = f"{confirmed:,} confirmed, {count - confirmed:,} unchecked" if confirmed else "unchecked"
    words = "all confirmed" if eighths == 8 else words
    return format_html('<span class="dial dial-{0}" role="img" aria-label="{1}" title="{1}"></span>', eighths, words)


@register.simple_tag
def bar(confirmed: int, count: int, widest: int) -> str:
    shape = '<svg class="count-bar" aria-hidden="true"><rect width="{}"/><rect class="sure" width="{}"/></svg>'
    return format_html(shape, f"{count / (widest or 1):.1%}", f"{confirmed / (widest or 1):.1%}")


@register.filter
def breakable(name: str) -> str:
    """Let “carbidopa/levodopa” wrap at its slash."""
    return format_html_join(mark_safe("/<wbr>"), "{}", ([part] for part in name.split("/")))


@register.filter
def share_of(count: int, total: int) -> str:
    return percent(count / (total or 1))


@register.filter
def kind_name(kind: str) -> str:
    return _KIND_NAMES.get(kind, kind)


@register.filter
def split_name(column: str) -> str:
    return "whose experience" if column == BY_WHO else column


@register.filter
def value_name(value: str, column: str) -> str:
    return _WHOSE.get(value, value) if column == BY_WHO else value or "not given"


@register.simple_tag
def estimate(row: Row | None) -> str:
    """Show under a count what an audit makes of it, if anything."""
    if not row or "estimate" not in row:
        return ""
    if row.get("exact"):
        return format_html('<small class="estimate">{} by the audit</small>', f"{row['estimate']:,}")
    numbers = (f"{row[key]:,}" for key in ("estimate", "low", "high"))
    return format_html('<small class="estimate" title="Estimate, with 95% interval">≈ {} ({}–{})</small>', *numbers)
