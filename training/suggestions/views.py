from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotate.access import project_page
from annotate.blind import hidden_from
from annotate.charts import svg, svg_response
from annotate.models import Job, Member, Role, Suggestion
from training.runs.training_data import ENOUGH_GOLD
from training.suggestions.hooks import CHECK
from training.suggestions.models import Check
from training.suggestions.queueing import start_check, start_retraining


@project_page(Role.CURATOR)
@require_POST
def retrain(request: HttpRequest, member: Member) -> HttpResponse:
    start_retraining(member.project, member.name)
    return redirect("runs", member.project.slug)


@project_page(Role.CURATOR)
def learning_curve(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    if request.method == "POST":
        start_check(project, member.name)
        return redirect("learning-curve", project.slug)
    doubted = Suggestion.objects.filter(project=project, mistake__isnull=False)
    context = {
        "check": Check.objects.filter(project=project).first(),
        "job": Job.objects.filter(project=project, kind=CHECK.name).order_by("pk").last(),
        "mistakes": doubted.exclude(hidden_from(member, "post__")).count(),
        "enough_gold": ENOUGH_GOLD,
    }
    return render(request, "suggestions/curve.html", context)


@project_page(Role.CURATOR)
def curve_chart(request: HttpRequest, member: Member) -> HttpResponse:
    curve = get_object_or_404(Check, project=member.project).curve

    def draw(axes: Any) -> None:
        axes.plot([point["posts"] for point in curve], [100 * point["f1"] for point in curve], marker="o")
        axes.set(xlabel="Labelled posts trained on", ylabel="Token F1 (%)", xlim=(0, None))
        axes.margins(y=0.25)

    return svg_response(request, svg(draw), "learning-curve")
