from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from annotate.access import project_page
from annotate.agreement.report import agreement, annotators
from annotate.downloads import csv_download
from annotate.models import Member, Post, Role, State
from annotate.pagination import page_of
from medlabel.statistics.agreement_report import CSV_HEADER
from medlabel.text.statements import KINDS


def chosen(request: HttpRequest) -> list[str]:
    return [name for name in request.GET.getlist("annotator") if name]


@project_page(Role.CURATOR)
def report_page(request: HttpRequest, member: Member) -> HttpResponse:
    report = agreement(member.project, chosen(request))
    kinds = [KINDS.get(kind, "not linked") for kind in report.statements.kinds] if report.statements else []
    context = {
        "report": report,
        "among": chosen(request),
        "annotators": annotators(member.project),
        "page": page_of(request, sorted(report.pairs, key=lambda pair: -pair.posts), 28),
        "confusion": zip(report.labels, report.confusion, strict=True),
        "stated_pairs": sorted(report.statements.pairs, key=lambda pair: -pair.posts)[:28] if report.statements else [],
        "kinds": kinds,
        "kind_confusion": zip(kinds, report.statements.confusion, strict=True) if report.statements else [],
        "disputed": Post.objects.filter(project=member.project, state=State.DISPUTED).count(),
    }
    return render(request, "agreement/report.html", context)


def report_download(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    report = agreement(member.project, chosen(request))
    return csv_download(f"{member.project.slug}-agreement", CSV_HEADER, report.csv_rows())


report_csv = project_page(Role.CURATOR)(report_download)
