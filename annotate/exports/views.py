from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render

from annotate.access import project_page
from annotate.blind import hidden_from
from annotate.downloads import download
from annotate.exports.export import ALL, GOLD, LABEL_SETS, MODEL, export, labelled
from annotate.models import Member, Role
from medlabel.formats.writers import WRITERS

_ABOUT = {
    GOLD: "What was adjudicated, or what all who finished a post agree on.",
    ALL: "Each annotator's finished version, and each adjudication.",
    MODEL: "What the model marks, with your checks over its statements. It reads each post during the download. "
    "They come back in as suggestions, never as a person's labels.",
}


@project_page(Role.CURATOR)
def exports(request: HttpRequest, member: Member) -> HttpResponse:
    project = member.project
    context = {
        "has_posts": project.posts.exists(),
        "sets": [(key, title, _ABOUT[key], labelled(project, key).count()) for key, title in LABEL_SETS.items()],
        "writers": WRITERS,
        "usual_format": "csv" if project.labels_spans else "statements",
        "hidden": labelled(project, ALL).filter(hidden_from(member)).count(),
        "labels": list(project.span_classes),
    }
    return render(request, "exports/exports.html", context)


@project_page(Role.CURATOR)
def export_file(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    file = export(member.project, request.GET.get("format", "csv"), request.GET.get("labels", GOLD), member)
    return download(file.chunks, file.name, file.media_type)
