"""Links between the findings' pages. Each keeps the page's filters."""

from typing import Any

from django import template
from django.template import RequestContext
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from findings.query import FILTERS

register = template.Library()


@register.simple_tag(takes_context=True)
def filtered(context: RequestContext, name: str, *arguments: str, **query: Any) -> str:
    given = context.request.GET
    kept = {key: given[key] for key in FILTERS if given.get(key)} | query
    wanted = {key: value for key, value in kept.items() if value is not None}
    return reverse(name, args=[context["project"].slug, *arguments], query=wanted)


@register.simple_tag(takes_context=True)
def behind(context: RequestContext, count: int | None, **query: Any) -> str:
    """Show a count, which opens the sentences behind it."""
    if not count:
        return "–" if count is None else "0"
    return format_html('<a href="{}">{}</a>', filtered(context, "findings-sentences", **query), f"{count:,}")


@register.filter
def breakable(name: str) -> str:
    """Let “carbidopa/levodopa” wrap at its slash."""
    return format_html_join(mark_safe("/<wbr>"), "{}", ([part] for part in name.split("/")))


@register.filter
def share_of(count: int, total: int) -> str:
    return "<1%" if 0 < count * 200 < total else f"{count / (total or 1):.0%}"
