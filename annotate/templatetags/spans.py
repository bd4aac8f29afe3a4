"""Showing labelled text, figures, jobs and imports. Every template has these without loading them."""

from collections.abc import Iterable

from django import template
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe

from annotate.imports.posts.report import how_read, row_summary
from annotate.jobs import kinds, queue
from annotate.models import Job, Project
from medlabel import wording
from medlabel.text.classes import BY_CODE
from medlabel.text.spans import Span
from medlabel.text.statements import KINDS, OTHER, Statement

register = template.Library()
register.filter("stalled", queue.stalled)
register.filter(how_read)
register.filter(row_summary)


@register.simple_tag
def marked(text: str, spans: Iterable[Span] | None, start: int = 0, end: int | None = None) -> SafeString:
    """Show `text[start:end]` with its spans, each with its class's code. The spans must not overlap."""
    end = len(text) if end is None else end
    parts, position = [], start
    for span in sorted(spans or ()):
        first, last, label = max(span.start, position), min(span.end, end), span.label
        if first < last:
            parts.append(escape(text[position:first]))
            parts.append(format_html('<mark class="span {0}">{1}<small>{0}</small></mark>', label, text[first:last]))
            position = last
    return mark_safe("".join([*parts, escape(text[position:end])]))


@register.filter
def chip(label: str, project: Project) -> SafeString:
    """Show a class by its code and colour, with its name as the title."""
    entry = BY_CODE.get(label) or project.span_classes.get(label)
    name = entry.name if entry else label
    return format_html('<span class="chip {0}" title="{1}">{0}</span>', label, name)


@register.filter
def percent(share: float | None, digits: int | None = None) -> str:
    if share is None:
        return "–"
    return wording.percent(share) if digits is None else f"{share:.{digits}%}"


@register.simple_tag
def statement_line(text: str, statement: Statement) -> SafeString:
    """Show a statement as the editor does: Keppra → side effect → so angry."""
    drug = statement.drug if statement.drug_start is None else text[statement.drug_start : statement.drug_end]
    flags = {"someone else": statement.who == OTHER, "stopped for it": statement.stopped, "overall": statement.overall}
    notes = ", ".join(filter(None, [statement.name, *(name for name, is_set in flags.items() if is_set)]))
    return format_html(
        '<b>{}</b> → <span class="kind {}">{}</span> → {} <span class="muted">{}</span>',
        drug or "unknown drug",
        statement.kind,
        KINDS.get(statement.kind, statement.kind),  # a check may be of a dose
        text[statement.start : statement.end],
        notes and f"({notes})",
    )


@register.filter
def job_title(job: Job) -> str:
    return kinds.KINDS[job.kind].title
