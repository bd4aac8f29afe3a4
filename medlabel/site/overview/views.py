from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from annotate.access import project_page
from annotate.models import Flag, Member
from annotate.posts.progress import annotator_progress, post_counts
from medlabel.site.overview.steps import where_it_stands


@project_page()
def overview(request: HttpRequest, member: Member) -> HttpResponse:
    posts = post_counts(member.project)
    steps, advice = where_it_stands(member, posts)
    context = {
        "posts": posts,
        "steps": steps,
        "advice": advice,
        "advice_url": advice.page and advice.url(member.project),
        "annotators": annotator_progress(member),
        "flags": member.curates and Flag.objects.filter(project=member.project, resolved_by="").count(),
    }
    return render(request, "overview/project.html", context)
