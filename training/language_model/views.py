from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from annotate.access import project_page, require
from annotate.models import Member, Role
from medlabel.errors import UserError
from training.language_model.start import scores_of, standing_of, start_reading

FIRST_POSTS = 100


class ReadingForm(forms.Form):
    posts = forms.IntegerField(min_value=1, max_value=10**9, label="Most posts to send")
    again = forms.BooleanField(required=False, label="Also ask again where its reply could not be used")
    host = forms.CharField(widget=forms.HiddenInput)


@project_page(Role.CURATOR)
def language_model(request: HttpRequest, member: Member) -> HttpResponse:
    project, context = member.project, dict[str, Any](scores=scores_of(member.project))
    if request.method == "POST":
        require(member, Role.MANAGER)
    try:
        standing = standing_of(project)
    except UserError as error:
        return render(request, "language_model/page.html", context | {"not_set_up": str(error)})
    unusable = sum(failure["posts"] for failure in standing.failures if not failure["tried_again"])
    initial = {"posts": min(standing.unread or unusable, FIRST_POSTS) or 1, "host": standing.host}
    form = ReadingForm(request.POST if request.method == "POST" else None, initial=initial)
    if form.is_valid():
        try:
            start_reading(project, by=member.name, **form.cleaned_data)
            return redirect("language-model", project.slug)
        except UserError as error:
            form, context["refusal"] = ReadingForm(initial=initial), str(error)
    context |= {"standing": standing, "job": standing.job, "form": form, "can_ask_again": unusable > 0}
    return render(request, "language_model/page.html", context)
