from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_safe

from annotate.access import project_page
from annotate.models import Job, Member, Post, Role
from findings.audits.api import sample_download
from findings.audits.samples import (
    MAX_SIZE,
    USUAL_SIZE,
    extend_audit,
    new_seed,
    read_whole,
    request_audit,
    set_withdrawn,
)
from findings.audits.summary import summary_of
from findings.counts.findings import Findings
from findings.counts.query import Query
from findings.mentions.jobs import DRAW
from medlabel.errors import UserError
from medlabel.text.statements import KINDS

_MOST_CHOICES = 300


class DrawForm(forms.Form):
    drug = forms.CharField(required=False)
    posts = forms.IntegerField()
    seed = forms.IntegerField(required=False)


def _asked(request: HttpRequest) -> dict[str, Any]:
    form = DrawForm(request.POST)
    if not form.is_valid():
        raise UserError("Give a drug's name, and whole numbers for the posts and the seed.")
    return form.cleaned_data


@project_page(Role.CURATOR)
def audits(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        drawn = request_audit(project, by=member.name, **_asked(request))
        return redirect("audits", project.slug) if isinstance(drawn, Job) else redirect("audit", project.slug, drawn.pk)
    chosen, read = Findings(project, Query()), read_whole(project.pk)
    drugs = [(drug, posts) for drug, posts in chosen.drug_posts().items() if drug][:_MOST_CHOICES]
    asked = chosen.rules.title(request.GET["drug"]) if request.GET.get("drug") else None
    groups = sorted(group.title for group in chosen.rules.groups.values())
    listed = [
        (audit, read.filter(listings__list=audit.reading_list_id).count()) for audit in project.audits.order_by("-pk")
    ]
    context = {"audits": listed, "drugs": drugs, "groups": groups, "asked": asked, "size": USUAL_SIZE, "most": MAX_SIZE}
    context |= {"unlisted": asked and asked not in (*groups, *dict(drugs)), "counted": chosen.edition.pk}
    context["job"] = project.jobs.filter(kind=DRAW.name).order_by("pk").last()
    return render(request, "audits/list.html", context)


@project_page(Role.CURATOR)
def audit(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    audit = get_object_or_404(member.project.audits, pk=pk)
    if request.method == "POST":
        if {"withdraw", "restore"}.intersection(request.POST):
            set_withdrawn(audit, "withdraw" in request.POST, member.name)
        else:
            extend_audit(audit, _asked(request)["posts"], member.name)
        return redirect("audit", member.project.slug, pk)
    summary, most = summary_of(audit), min(audit.frame_size, MAX_SIZE)
    context = {
        "audit": audit,
        "summary": summary,
        "findings": [(row, KINDS[row["kind"]]) for row in summary.findings],
        "waiting": Post.objects.filter(pk=summary.first_unread or 0).first(),
        "most": most,
        "advised": min(max(summary.read + (summary.more_posts or 0), audit.size + USUAL_SIZE // 2), most),
        "seed": new_seed(),
    }
    return render(request, "audits/audit.html", context)


@project_page(Role.CURATOR)
@require_safe
def sample(request: HttpRequest, member: Member, pk: int) -> StreamingHttpResponse:
    return sample_download(get_object_or_404(member.project.audits, pk=pk))
