import re
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.integers import required_integer
from annotate.models import Member, Role
from annotate.pagination import page_of
from findings.drugs.api import decide
from findings.drugs.decisions import decisions_of, described, latest_version, standing_ids, undo_decision
from findings.drugs.listing import drug_posts, listed_groups, with_spellings
from findings.scope.drugs import drug_rules, plain_name
from findings.scope.models import DrugDecision

_MOST_CHOICES = 500


def _page(request: HttpRequest, name: str, **context: Any) -> HttpResponse:
    return render(request, f"drugs/{name}.html", {"tab": name, **context})


@project_page(Role.CURATOR)
@require_safe
def drugs(request: HttpRequest, member: Member) -> HttpResponse:
    search = request.GET.get("q", "")
    page = page_of(request, drug_posts(member.project, search), 30)
    rows, excluded = with_spellings(member.project, list(page)), drug_rules(member.project.pk).excluded
    return _page(request, "list", page=page, drugs=rows, search=search, excluded=sorted(excluded))


@project_page(Role.CURATOR)
@require_safe
def drug(request: HttpRequest, member: Member) -> HttpResponse:
    project, version, typed = member.project, latest_version(member.project), request.GET.get("drug", "")
    posts = dict(drug_posts(project))
    name = typed if typed in posts else drug_rules(project.pk).name_of(typed)
    if name not in posts:
        messages.info(request, f"No post is counted under “{typed}”.")
        return redirect("drugs", project.slug)
    return _page(
        request, "drug",
        drug=with_spellings(project, [(name, posts[name])])[0], version=version, choices=list(posts)[:_MOST_CHOICES],
        groups=[group for group in listed_groups(project) if name in group.found],
    )  # fmt: skip


@project_page(Role.CURATOR)
@require_safe
def groups(request: HttpRequest, member: Member) -> HttpResponse:
    version, listed = latest_version(member.project), listed_groups(member.project)
    edited = next((each for each in listed if plain_name(each.title) == plain_name(request.GET.get("edit", ""))), None)
    return _page(
        request, "groups",
        version=version, edited=edited, own=[group for group in listed if group.own],
        offered=[group for group in listed if group.found and not group.own],
        unused=[group for group in listed if not (group.found or group.own)],
    )  # fmt: skip


@project_page(Role.CURATOR)
def history(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        form, version = request.POST, required_integer(request, "version")
        asked = {key: form.get(key, "") for key in ("action", "name", "into", "reason")}
        listed = re.split(r"[\n;]|, ", form.get("drugs", ""))
        made = decide(member.project, member.name, asked | {"drugs": listed, "version": version})
        messages.success(request, f"You {described(made)}.")
        return redirect("drug-groups" if made.topic == DrugDecision.Topic.GROUP else "drugs", member.project.slug)
    page, standing = page_of(request, decisions_of(member.project).reverse()), standing_ids(member.project)
    rows = [(decision, described(decision), decision.pk in standing) for decision in page]
    return _page(request, "history", page=page, decisions=rows)


@project_page(Role.CURATOR)
@require_POST
def undo(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    made = undo_decision(get_object_or_404(DrugDecision, project=member.project, pk=pk), member.name)
    messages.success(request, f"Undone: you {described(made)}.")
    return redirect("drug-decisions", member.project.slug)
