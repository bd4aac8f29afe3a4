"""A job's progress, as a fragment that any page can include, and cancelling."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotate.access import project_page
from annotate.jobs.queue import ask_to_cancel
from annotate.models import Job, Member, Role


@project_page(Role.CURATOR)
def progress(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, project=member.project, pk=pk)
    return render(request, "jobs/state.html", {"job": job}) if job.active else HttpResponseClientRefresh()


@project_page(Role.CURATOR)
@require_POST
def cancel(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    ask_to_cancel(get_object_or_404(Job, project=member.project, pk=pk))
    return HttpResponseClientRefresh()
