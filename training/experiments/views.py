from django import forms
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from annotate.access import project_page
from annotate.integers import LARGEST_INTEGER
from annotate.models import Member, Post, Role
from annotate.pagination import page_of
from medlabel.errors import UserError
from medlabel.learning.experiments.design import CONTENDERS, FEWEST_POSTS, PRESETS, Design, design_for, worded
from medlabel.text.classes import EFFECTS, MERGED, in_order
from training.experiments import store
from training.experiments.downloads import report_file
from training.experiments.models import Experiment


class DesignForm(forms.Form):
    preset = forms.ChoiceField(choices=[(name, name) for name in PRESETS], required=False)
    first = forms.ChoiceField(label="Compare", choices=CONTENDERS, initial=Design.first)
    second = forms.ChoiceField(label="with", choices=CONTENDERS, initial=Design.second)
    seed = forms.IntegerField(min_value=0, max_value=LARGEST_INTEGER, initial=0)


@project_page(Role.CURATOR)
def experiments(request: HttpRequest, member: Member) -> HttpResponse:
    form = DesignForm(request.POST or request.GET if "first" in (request.POST or request.GET) else None)
    chosen = form.cleaned_data if form.is_valid() else {}
    preset = chosen.pop("preset", "") or "quick"
    if request.method == "POST" and chosen:
        experiment = store.start_experiment(member.project, design_for(preset, **chosen), member.name)
        return redirect("experiment", member.project.slug, experiment.pk)
    try:
        designs = [design_for(name, **chosen) for name in PRESETS]
    except UserError as error:
        form.add_error(None, str(error))
        designs = list(PRESETS.values())
    times = map(worded, store.estimate(member.project, *designs))
    context = {
        "form": form,
        "preset": preset,
        "usable": Post.objects.filter(project=member.project, held_out=False).gold().count(),
        "fewest": FEWEST_POSTS,
        "presets": zip(PRESETS, designs, times, strict=True),
        "page": (page := page_of(request, store.experiments_of(member.project))),
        "rows": [(each, store.standing(each).status) for each in page],
    }
    return render(request, "experiments/list.html", context)


def _experiment(member: Member, pk: int) -> Experiment:
    return get_object_or_404(store.experiments_of(member.project), pk=pk)


@project_page(Role.CURATOR)
def experiment(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    from training.experiments.tables import SECTIONS, table

    found = _experiment(member, pk)
    standing, design = store.standing(found), found.design
    if request.GET.get("shown") == f"{found.finished_cells} {standing.status} {standing.message}".strip():
        return HttpResponse(status=204)  # the polling page has no news
    if "shown" in request.GET and standing.status != "running":
        return HttpResponseClientRefresh()
    report = store.report_of(found)
    labels = in_order(test.label for test in report.tests)
    labels.sort(key=lambda label: label not in (*EFFECTS, MERGED))
    label = request.GET.get("class") or next(iter(labels), "")
    context = {
        "experiment": found,
        "design": design,
        "first": CONTENDERS[design.first],
        "second": CONTENDERS[design.second],
        "standing": standing,
        "report": report,
        "sections": [(title, [table(design, report, name) for name in names]) for title, names in SECTIONS.items()],
        "labels": labels,
        "label": label if label in labels else "",
        "tests": [test for test in report.tests if test.label == label and test.setting.merged == (label == MERGED)],
        "cautions": store.cautions(found),
        "about": [(name, value) for name, value in store.about(found).items() if name != "caution"],
    }
    return render(request, "experiments/report.html", context)


@project_page(Role.CURATOR)
@require_POST
def change(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found = _experiment(member, pk)
    if "delete" in request.POST:
        store.delete_experiment(found)
        return redirect("experiments", member.project.slug)
    if "resume" in request.POST:
        store.resume_experiment(found, member.name)
    else:
        store.cancel_experiment(found)
    return redirect("experiment", member.project.slug, pk)


@project_page(Role.CURATOR)
def file(request: HttpRequest, member: Member, pk: int, name: str) -> HttpResponseBase:
    return report_file(request, _experiment(member, pk), name)
