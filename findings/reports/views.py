from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.integers import LARGEST_ID
from annotate.models import Member, Role
from annotate.pagination import page_of
from findings.counts.query import BY_WHO
from findings.mentions.editions import shown_edition
from findings.reports.api import html_response, tables_response
from findings.reports.details import DETAILS, MAX_LENGTH, REQUIRED, save_details, study_details
from findings.reports.store import latest_job, reports_of, start_report
from findings.reports.study import ReportOptions, Study
from medlabel.errors import Conflict
from medlabel.wording import listed

_MOST_CHOICES = 30


class DetailsForm(forms.Form):
    version = forms.IntegerField(widget=forms.HiddenInput, min_value=0, max_value=LARGEST_ID)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.label_suffix = ""
        for name, detail in DETAILS.items():
            box = forms.Textarea({"rows": 1 if name == "authors" else 4})
            self.fields[name] = forms.CharField(
                label=detail.title, help_text=detail.hint, required=False, max_length=MAX_LENGTH, widget=box
            )


@project_page(Role.MANAGER)
def details(request: HttpRequest, member: Member) -> HttpResponse:
    standing, status = study_details(member.project), 200
    form = DetailsForm(request.POST or None, initial=vars(standing) | {"version": standing.pk})
    if form.is_valid():
        changes = {name: form.cleaned_data[name] for name in DETAILS}
        try:
            save_details(member.project, changes, member.name, form.cleaned_data["version"])
        except Conflict as conflict:
            # What was typed stays in the form, which now names the version that is shown under it.
            messages.error(request, f"{conflict} Their version is under the form. Save again to replace it with yours.")
            form, status = DetailsForm(initial=changes | {"version": study_details(member.project).pk}), 409
        else:
            messages.success(request, "Saved. The next report has it.")
            return redirect("study-details", member.project.slug)
    versions = [
        (each, [(detail.title, getattr(each, name)) for name, detail in DETAILS.items() if getattr(each, name)])
        for each in member.project.study_details.order_by("-pk")[:50]
    ]
    context = {"form": form, "versions": versions, "conflict": status == 409}
    return render(request, "reports/details.html", context, status=status)


@project_page(Role.CURATOR)
def reports(request: HttpRequest, member: Member) -> HttpResponse:
    project, form = member.project, request.POST
    if request.method == "POST":
        lists = form.getlist("drugs"), form.getlist("against"), form.getlist("splits")
        start_report(project, ReportOptions(*lists, "quotes" in form, "small_cells" in form), member.name)
        return redirect("reports", project.slug)
    context: dict[str, Any] = {"page": page_of(request, reports_of(project), 20), "job": latest_job(project)}
    if shown_edition(project.pk):
        study = Study(project, ReportOptions())
        groups = sorted(group.title for group in study.findings.rules.groups.values())
        context |= {
            "choices": list(dict.fromkeys([*study.subjects, *groups, *list(study.drug_posts)[:_MOST_CHOICES]])),
            "subjects": study.subjects,
            "unaudited": [drug for drug in study.subjects if not study.estimator.part(drug)],
            "columns": [*study.findings.filters.columns, BY_WHO],
            "missing": listed([DETAILS[name].title.lower() for name in REQUIRED if not getattr(study.details, name)]),
        }
    return render(request, "reports/list.html", context)


@project_page(Role.CURATOR)
@require_safe
def report(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    return html_response(get_object_or_404(member.project.study_reports, pk=pk), save="download" in request.GET)


@project_page(Role.CURATOR)
@require_safe
def tables(request: HttpRequest, member: Member, pk: int) -> StreamingHttpResponse:
    return tables_response(get_object_or_404(member.project.study_reports, pk=pk))


@project_page(Role.MANAGER)
@require_POST
def delete(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    get_object_or_404(reports_of(member.project), pk=pk).delete()
    messages.success(request, "The report is deleted.")
    return redirect("reports", member.project.slug)
