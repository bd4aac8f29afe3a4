from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render

from annotate.access import project_page
from annotate.models import Annotation, Member, Post, Role
from annotate.pagination import page_of
from annotate.posts.search import ORDERS, STATES, Found, excerpts, find_posts, shown_to


def found_or_404(member: Member, pk: int) -> Found:
    found = shown_to(member, Post.objects.filter(pk=pk).values_list("pk", flat=True))
    if not found:
        raise Http404("No such post.")
    return found[0]


@project_page()
def posts(request: HttpRequest, member: Member) -> HttpResponse:
    page = page_of(request, find_posts(member, request.GET), 25)
    names = Annotation.objects.filter(project=member.project).values_list("annotator", flat=True).distinct()
    context = {
        "page": page,
        "posts": [(found, excerpts(found.post.text, request.GET.get("q", ""))) for found in shown_to(member, page)],
        "states": STATES,
        "orders": {key: title for key, title in ORDERS.items() if member.curates or key != "mistakes"},
        "annotators": names.order_by("annotator"),
        "filtered": any(value for name, value in request.GET.items() if name != "page"),
    }
    return render(request, "posts/list.html", context)


@project_page(Role.CURATOR)
def details(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    found = found_or_404(member, pk)
    copies = Post.objects.filter(project=member.project, digest=found.post.digest).exclude(pk=pk)
    context = {
        "found": found,
        "excerpts": [(0, len(found.post.text))],
        "columns": (found.post.extra or {}).items(),
        "copies": copies.order_by("pk")[:50],
    }
    return render(request, "posts/details.html", context)
