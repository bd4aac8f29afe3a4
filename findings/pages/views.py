"""The findings' pages."""

from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.integers import required_integer
from annotate.models import Member, Post, Role
from annotate.pagination import page_of
from findings.audits.odds import AuditedOdds, ranked
from findings.audits.results import Estimator
from findings.audits.summary import ESTIMATED, audited
from findings.checks.decisions import listed, visible_checks
from findings.checks.views import back_to
from findings.counts.changes import changes, dismiss_changes
from findings.counts.crosstab import SPLITTABLE, Crosstab, crosstab
from findings.counts.evidence import Evidence
from findings.counts.findings import Findings
from findings.counts.query import BY_WHO, Query
from findings.counts.signals import odds_rows
from findings.mentions.editions import status, update_now
from findings.mentions.models import SeriousList
from findings.mentions.serious import latest_list, serious_events, set_serious_events
from findings.pages.downloads import file_response
from findings.pages.opening import open_findings
from medlabel.errors import Conflict, UserError
from medlabel.text.statements import KINDS

_SHORT = 10  # rows of a table that has a fuller form elsewhere
_MOST_COMPARATORS = 200
_NOT_FILTERS = ("done", "table")

Context = dict[str, Any]
Content = Callable[[HttpRequest, Member, Findings], Context | HttpResponse]


def findings_page(template: str) -> Callable[[Content], Any]:
    """Turn `view(request, member, findings)`, which returns its context, into a page with the shared filters."""

    def decorate(view: Content) -> Any:
        @project_page(Role.CURATOR)
        @wraps(view)
        def page(request: HttpRequest, member: Member) -> HttpResponse:
            state = status(member.project)
            if not (state.updated or state.job) and Post.objects.filter(project=member.project).exists():
                state = replace(state, job=update_now(member.project, member.name))
            try:
                findings = open_findings(member.project, request.GET, *_NOT_FILTERS)
                own = view(request, member, findings)
            except UserError as error:
                if request.method == "POST":
                    raise
                # The form stays, with the message, so that the filter can be put right.
                findings, own = Findings(member.project, Query()), {"error": str(error)}
            if isinstance(own, HttpResponse):
                return own
            shared = {"findings": findings, "query": findings.query, "status": state, "tab": template}
            name = "findings/base.html" if "error" in own else f"findings/{template}.html"
            return render(request, name, shared | own, status=400 if "error" in own else 200)

        return page

    return decorate


@findings_page("overview")
@require_safe
def overview(request: HttpRequest, member: Member, findings: Findings) -> Context:
    heat = findings.heat_map()
    top = max(map(max, heat.shares), default=1)
    heat_rows = [
        (effect, zip(heat.drugs, posts, confirmed, heat.drug_posts, [round(5 * s / top) for s in shares], strict=True))
        for effect, posts, confirmed, shares in zip(heat.effects, heat.posts, heat.confirmed, heat.shares, strict=True)
    ]
    page, estimator = page_of(request, findings.drugs(), 15), Estimator(findings)
    serious = findings.narrowed(linked=True).serious()[:5] or findings.serious()[:5]
    page.object_list = audited(estimator, "drugs", page)
    return {
        "page": page,
        "serious": audited(estimator, "serious", serious),
        "heat": heat,
        "heat_rows": heat_rows,
        "changes": changes(member.project, member),
    }


@findings_page("drug")
@require_safe
def drug(request: HttpRequest, member: Member, findings: Findings) -> Context | HttpResponse:
    if findings.query.drug is None:
        return redirect("findings", member.project.slug)
    page = page_of(request, findings.findings("side_effect"), 15)
    estimator = Estimator(findings)
    signals = {
        row["effect"]: row for row in audited(estimator, "signals", odds_rows(findings, [r["effect"] for r in page]))
    }
    return {
        "page": page,
        "side_effects": [row | {"odds": signals.get(row["effect"])} for row in audited(estimator, "findings", page)],
        "widest": max((row["posts"] for row in page), default=1),
        "totals": next(iter(audited(estimator, "drugs", findings.drugs())), None),
        "group": findings.rules.group(findings.query.drug),
        "audit": estimator.part(findings.query.drug),
        "serious": audited(estimator, "serious", findings.serious()[:_SHORT]),
        "stops": audited(estimator, "stops", findings.stops()[:_SHORT]),
        "outcomes": audited(estimator, "outcomes", findings.outcomes()[:_SHORT]),
        "benefits": audited(estimator, "findings", findings.findings("benefit")[:_SHORT]),
        "indications": audited(estimator, "findings", findings.findings("indication")[:_SHORT]),
        "doses": findings.doses()[:_SHORT],
        "trend": findings.trend(),
    }


@findings_page("signals")
@require_safe
def signals(request: HttpRequest, member: Member, findings: Findings) -> Context:
    findings = findings.narrowed(drug=findings.query.drug or None)  # the form's empty field means all drugs
    commonest = sorted(findings.named, key=lambda drug: -findings.named[drug].count(","))[:_MOST_COMPARATORS]
    groups = sorted(group.title for group in findings.rules.groups.values())
    odds = AuditedOdds(Estimator(findings))
    page = page_of(request, findings.signals(odds.signals_first(odds_rows(findings))))
    odds.add_to(page)
    page.object_list = ranked(page)
    return {
        "query": findings.query,
        "page": page,
        "choices": [*groups, *sorted({*commonest, *findings.query.against} - {"", *groups})],
        "unknown": findings.unknown_drugs(),
    }


@findings_page("serious")
def serious(request: HttpRequest, member: Member, findings: Findings) -> Context | HttpResponse:
    project, events = member.project, "\n".join(serious_events(member.project))
    if request.method == "POST":
        events = request.POST.get("events", "")
        typed = None if "reset" in request.POST else events.splitlines()
        try:
            set_serious_events(project, typed, member.name, required_integer(request, "version"))
        except Conflict as conflict:  # what she typed stays in the form
            messages.error(request, f"{conflict} Theirs is under “Earlier lists”. Save again to replace it.")
        else:
            messages.success(request, "Saved the list of serious events.")
            return redirect(request.get_full_path())
    page = page_of(request, findings.serious())
    Estimator(findings.narrowed(organs=False)).add_to(page)
    return {
        "page": page,
        "events": events,
        "version": latest_list(project).pk,
        "history": SeriousList.objects.filter(project=project).order_by("-pk")[:_SHORT],
    }


@findings_page("split")
@require_safe
def split(request: HttpRequest, member: Member, findings: Findings) -> Context:
    name = request.GET.get("table", "side-effects")
    if name not in SPLITTABLE:
        raise UserError(f"There is no table “{name[:40]}”. The tables are {', '.join(SPLITTABLE)}.")
    columns, choice = [*findings.filters.columns, BY_WHO], SPLITTABLE[name]
    by = findings.narrowed(split=findings.query.split or columns[0], drug=findings.query.drug or None, linked=True)
    needs_drug = choice.of_one_drug and by.query.drug is None
    shown = {"tables": SPLITTABLE, "table": name, "choice": choice, "columns": columns, "needs_drug": needs_drug}
    table = None if needs_drug else crosstab(by, choice)
    if table and choice.table in ("findings", "stops", "serious"):
        _estimate_cells(Estimator(by.narrowed(**ESTIMATED[choice.table])), table)
    return shown | {"findings": by, "query": by.query, "crosstab": table}


def _estimate_cells(estimator: Estimator, table: Crosstab) -> None:
    estimator.load(row["drug"] for row, _ in table.rows)
    for at, (value, _) in enumerate(table.columns if estimator.audits else ()):
        own = estimator.narrowed(value=value)
        for row, cells in table.rows:
            cells[at] = replace(cells[at], estimate=own.estimated(row["drug"], row["kind"], row["effect"]))


@findings_page("changes")
@require_safe
def changed(request: HttpRequest, member: Member, findings: Findings) -> Context:
    return {"changes": changes(member.project, member), "done": _done(request, member)}


@findings_page("sentences")
@require_safe
def sentences(request: HttpRequest, member: Member, findings: Findings) -> Context:
    evidence, query = Evidence(member, findings), findings.query
    checkable = not (query.labelled_by or query.cell in ("b", "c", "d")) and findings.kinds
    counts = findings.narrowed(kind=("side_effect",) if query.cell else query.kind).statements() if checkable else None
    return {
        "page": page_of(request, evidence, 20),
        "hidden": evidence.hidden_count,
        "counts": counts,
        "check_url": reverse("check", args=[member.project.slug], query=_of_statements(request, query)),
        "kinds": KINDS,
        "done": _done(request, member),
    }


def _of_statements(request: HttpRequest, query: Query) -> QueryDict:
    """Return the page's filters for the Check queue, which knows no 2×2 tables."""
    filters = request.GET.copy()
    for name in ("cell", "against", "done", "page"):
        filters.pop(name, None)
    if query.cell:
        filters["kind"] = "side_effect"
    return filters


def _done(request: HttpRequest, member: Member) -> Any:
    """Return the check that was just made, so that its Undo is at hand."""
    done = request.GET.get("done", "")
    return next(iter(listed(visible_checks(member).filter(pk=done))), None) if done.isdecimal() else None


@project_page(Role.CURATOR)
@require_POST
def update(request: HttpRequest, member: Member) -> HttpResponse:
    update_now(member.project, member.name)
    return back_to(request, member)


@project_page(Role.CURATOR)
@require_POST
def dismiss(request: HttpRequest, member: Member) -> HttpResponse:
    dismiss_changes(member.project, required_integer(request, "last"))
    return redirect("findings", member.project.slug)


@project_page(Role.CURATOR)
@require_safe
def file(request: HttpRequest, member: Member, name: str) -> HttpResponseBase:
    return file_response(request, member, name)
