from django import template
from django.utils.html import format_html

from findings.counts.rows import Row
from medlabel.wording import percent

register = template.Library()
register.filter("fine_percent", percent)


@register.simple_tag
def estimate(row: Row | None) -> str:
    """Show under a count what an audit makes of it, if anything."""
    if not row or "estimate" not in row:
        return ""
    numbers = (f"{row[key]:,}" for key in ("estimate", "low", "high"))
    return format_html('<small class="estimate" title="Estimate, with 95% interval">≈ {} ({}–{})</small>', *numbers)
