from typing import Any

from django.db.models import Count, Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from annotate.access import project_page
from annotate.blind import hidden_from
from annotate.charts import svg, svg_response
from annotate.models import Job, Member, Post, Role, Suggestion
from annotate.pagination import page_of
from medlabel.errors import UserError
from medlabel.learning.selftraining.settings import ENOUGH_GOLD
from training.jobs import CHECK
from training.registry.models import FEW_HELD_OUT, TrainedModel, TrainedReader
from training.registry.store import models_of, passed_over, readers_of
from training.review.models import ReviewTerm
from training.review.queue import waiting_count
from training.runs.forms import RunForm
from training.runs.models import LabelCheck, Round
from training.runs.retrain import FIRST_MODEL_POSTS
from training.runs.start import (
    active_run,
    asked_retraining,
    has_labels,
    runs_of,
    start_check,
    start_retraining,
    start_run,
)

_TERMS_SHOWN = 8  # of each round


@project_page(Role.CURATOR)
def runs(request: HttpRequest, member: Member) -> HttpResponse:
    project, form = member.project, RunForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return redirect("run", project.slug, start_run(project, form.options(), member.name).pk)
        except UserError as error:
            form.add_error(None, str(error))
    listed = runs_of(project).select_related("trained_model", "trained_reader")
    listed = listed.defer("trained_model__report", "trained_reader__report")
    context = {
        "form": form,
        "page": page_of(request, listed.annotate(round_count=Count("rounds")), 20),
        "active": active_run(project),
        "model": models_of(project).defer(None).filter(current=True).first(),  # with their reports
        "reader": readers_of(project).defer(None).filter(current=True).first(),
        "passed_over": passed_over(project),
        "retraining": asked_retraining(project),
        "has_labels": has_labels(project),
        "gold": Post.objects.gold().filter(project=project).count(),
        "few": FEW_HELD_OUT,
        "first_model_posts": FIRST_MODEL_POSTS,
    }
    return render(request, "runs/runs.html", context)


@project_page(Role.CURATOR)
def run(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    job = get_object_or_404(runs_of(member.project), pk=pk)
    terms = ReviewTerm.objects.order_by("-usefulness", "pk")[:_TERMS_SHOWN]
    rounds = list(job.rounds.prefetch_related(Prefetch("terms", terms, to_attr="first_terms")))
    context: dict[str, Any] = {"run": job, "rounds": rounds, "enough_gold": ENOUGH_GOLD}
    if "rounds" in request.GET:  # the page asks whether a round has ended
        unchanged = request.GET["rounds"] == str(len(rounds))
        return HttpResponse(status=204) if unchanged else render(request, "runs/rounds.html", context)
    context |= {table.noun: table.objects.filter(job=job).first() for table in (TrainedModel, TrainedReader)}
    context |= {"waiting": waiting_count(member), "few": FEW_HELD_OUT}
    return render(request, "runs/run.html", context)


@project_page(Role.CURATOR)
def f1_chart(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    rounds = list(get_object_or_404(runs_of(member.project), pk=pk).rounds.exclude(validation_f1=None))
    return svg_response(request, svg(lambda axes: _draw_f1(axes, rounds), height=2.6), "f1-by-round")


def _draw_f1(axes: Any, rounds: list[Round]) -> None:
    axes.set(xlabel="Round (0 is before self-training)", ylabel="Token F1 on the tuning posts (%)")
    axes.xaxis.get_major_locator().set_params(integer=True)
    if rounds:
        scores = [100 * (f1 or 0) for f1 in (rounds[0].base_f1, *(done.validation_f1 for done in rounds))]
        best = rounds[-1].best_round
        axes.plot(scores, marker="o", markersize=3)
        axes.plot(best, scores[best], "o", markersize=9, fillstyle="none")
        axes.annotate("kept", (best, scores[best]), (0, 9), textcoords="offset points", ha="center")
        axes.set_ylim(max(min(scores) - 3, 0), max(scores) + 3)  # so that a tenth of a point does not look like a leap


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
        "check": LabelCheck.objects.filter(project=project).first(),
        "job": Job.objects.filter(project=project, kind=CHECK.name, due=None).order_by("pk").last(),
        "mistakes": doubted.exclude(hidden_from(member, "post__")).count(),
        "enough_gold": ENOUGH_GOLD,
    }
    return render(request, "runs/curve.html", context)


@project_page(Role.CURATOR)
def curve_chart(request: HttpRequest, member: Member) -> HttpResponse:
    curve = get_object_or_404(LabelCheck, project=member.project).curve

    def draw(axes: Any) -> None:
        axes.plot([point["posts"] for point in curve], [100 * point["f1"] for point in curve], marker="o")
        axes.set(xlabel="Labelled posts trained on", ylabel="Token F1 (%)", xlim=(0, None))
        axes.margins(y=0.25)

    return svg_response(request, svg(draw), "learning-curve")
