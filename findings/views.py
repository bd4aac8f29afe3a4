"""The findings' pages."""

from typing import TYPE_CHECKING, Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.models import Member, Post, Role
from annotate.pagination import page_of
from findings import correcting
from findings.flags import serious_events, set_serious_events
from findings.opening import file_response, open_report
from findings.status import status, update_now
from medlabel.errors import UserError
from medlabel.learning.rules.kinds import BY_SLUG, Kind

if TYPE_CHECKING:
    from findings.report import Report

_SHORT = 10  # rows of a table that has a fuller form elsewhere
_MOST_COMPARATORS = 200


def _page(request: HttpRequest, report: "Report", name: str, **context: Any) -> HttpResponse:
    shared = {"report": report, "query": report.query, "status": status(report.project), "tab": name}
    return render(request, f"findings/{name}.html", shared | context)


@project_page(Role.CURATOR)
@require_safe
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    state = status(member.project)
    if not (state.updated or state.job) and Post.objects.filter(project=member.project).exists():
        update_now(member.project, member.name)
    report = open_report(member.project, request.GET)
    serious, heat = report.serious(), report.heat_map()
    top = max(map(max, heat.shares), default=1)
    heat_rows = [
        (effect, zip(heat.drugs, posts, heat.drug_posts, [round(5 * share / top) for share in shares], strict=True))
        for effect, posts, shares in zip(heat.effects, heat.posts, heat.shares, strict=True)
    ]
    return _page(
        request, report, "overview",
        page=page_of(request, report.drugs(), 15), serious=serious[:5], serious_count=len(serious),
        heat_drugs=heat.drugs, heat_rows=heat_rows,
    )  # fmt: skip


@project_page(Role.CURATOR)
@require_safe
def drug(request: HttpRequest, member: Member) -> HttpResponse:
    report = open_report(member.project, request.GET)
    if report.query.drug is None:
        return redirect("findings", member.project.slug)
    page = page_of(request, report.findings(Kind.SIDE_EFFECT), 15)
    signals = {signal.effect: signal for signal in report.signals()}
    return _page(
        request, report, "drug",
        page=page, side_effects=[row | {"signal": signals.get(row["effect"])} for row in report.flagged(page)],
        totals=next(iter(report.drugs()), None), serious=report.serious()[:_SHORT], outcomes=report.outcomes()[:15],
        benefits=report.findings(Kind.BENEFIT)[:_SHORT], indications=report.findings(Kind.INDICATION)[:_SHORT],
        doses=report.doses()[:_SHORT], trend=report.trend(),
    )  # fmt: skip


@project_page(Role.CURATOR)
@require_safe
def signals(request: HttpRequest, member: Member) -> HttpResponse:
    report = open_report(member.project, request.GET)
    page = page_of(request, report.signals())
    choices = sorted({*report.drug_names(_MOST_COMPARATORS), *report.query.against})
    return _page(request, report, "signals", page=page, signals=report.flagged(page), choices=choices)


@project_page(Role.CURATOR)
def serious(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        typed = request.POST.get("events", "").splitlines()
        set_serious_events(member.project, None if "reset" in request.POST else typed)
        messages.success(request, "Saved the list of serious events.")
        return redirect(request.get_full_path())
    report = open_report(member.project, request.GET)
    page, events = page_of(request, report.serious()), "\n".join(serious_events(member.project))
    return _page(request, report, "serious", page=page, events=events)


@project_page(Role.CURATOR)
@require_safe
def sentences(request: HttpRequest, member: Member) -> HttpResponse:
    report = open_report(member.project, request.GET)
    evidence = report.evidence(member)
    return _page(
        request, report, "sentences",
        page=page_of(request, evidence, 20), hidden=evidence.hidden_count,
        kinds=[BY_SLUG[slug] for slug in report.query.kind],
    )  # fmt: skip


@project_page(Role.CURATOR)
@require_POST
def correct(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    post, form = get_object_or_404(Post, project=member.project, pk=pk), request.POST
    try:
        start, end = int(form.get("start", "")), int(form.get("end", ""))
    except ValueError as error:
        raise UserError("The form does not say which words to correct. Reload the page.") from error
    if "undo" in form:
        correcting.undo_correction(member, post, start, end)
    else:
        # A field that was left alone stays free to follow later decisions.
        kind, drug, concept = (
            form.get(name) if form.get(name) != form.get(f"old_{name}") else None
            for name in ("kind", "drug", "concept")
        )
        correcting.correct(member, post, start, end, kind, drug, concept)
    messages.success(request, "Undone." if "undo" in form else "Corrected. The counts include it.")
    return redirect(reverse("findings-sentences", args=[member.project.slug], query=request.GET))


@project_page(Role.CURATOR)
@require_POST
def update(request: HttpRequest, member: Member) -> HttpResponse:
    update_now(member.project, member.name)
    back = request.POST.get("next", "")
    return redirect(
        back
        if back[:1] == "/" and url_has_allowed_host_and_scheme(back, None)
        else reverse("findings", args=[member.project.slug])
    )


@project_page(Role.CURATOR)
@require_safe
def file(request: HttpRequest, member: Member, name: str) -> HttpResponseBase:
    return file_response(request, member, name)
