"""The dictionaries' pages."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.urls import reverse
from django.views.decorators.http import require_POST, require_safe

from annotate.access import project_page
from annotate.dictionaries.hooks import IMPORT, UNDO
from annotate.dictionaries.importing import describe, start_import, start_undo
from annotate.dictionaries.search import Listing, export_terms, summaries
from annotate.dictionaries.store import DICTIONARIES, add_terms, move_terms, remove_terms
from annotate.downloads import download
from annotate.models import Job, Member, Project, Role
from annotate.pagination import page_of
from medlabel.errors import UserError
from medlabel.formats.lexicons.lists import parse_dictionary
from medlabel.formats.limits import MAX_FILE_BYTES, MEGABYTE
from medlabel.text.classes import BY_CODE, LABELS

CLASSES = [BY_CODE[label] for label in LABELS]


@project_page()
@require_safe
def browse(request: HttpRequest, member: Member) -> HttpResponse:
    query = request.GET.get("q", "").strip()
    found = summaries(member.project, query)
    label = parse_dictionary(request.GET.get("label") or next((each.label for each in found if each.terms), "SD"))
    removed = "removed" in request.GET
    context = {
        "summaries": found,
        "label": label,
        "span_class": BY_CODE.get(label),
        "classes": CLASSES,
        "likely_move": {"SD": "SYM", "P": "N", "N": "P"}.get(label, "SD"),
        "query": query,
        "removed": removed,
        "removed_count": len(Listing(member.project, label, removed=True)),
        "page": page_of(request, Listing(member.project, label, query, removed), size=90),
    }
    return render(request, "dictionaries/browse.html", context)


@project_page(Role.CURATOR)
@require_POST
def change(request: HttpRequest, member: Member) -> HttpResponse:
    label, action = parse_dictionary(request.POST.get("label", "")), request.POST.get("action")
    terms = [
        term for term in (*request.POST.getlist("term"), *request.POST.get("new", "").splitlines()) if term.strip()
    ]
    if not terms:
        raise UserError("Type a term first." if "new" in request.POST else "Tick one or more terms first.")
    if action == "remove":
        changed, done = remove_terms(member.project, label, terms), f"removed from {label}"
    elif action == "move":
        to = parse_dictionary(request.POST.get("to", ""))
        changed, done = move_terms(member.project, label, terms, to, member.name), f"moved from {label} to {to}"
    else:
        changed, done = add_terms(member.project, label, terms, member.name), f"added to {label}"
    rest = f" {len(terms) - len(changed):,} needed no change." if len(changed) < len(terms) else ""
    messages.success(request, f"{len(changed):,} term{pluralize(len(changed))} {done}.{rest}")
    return redirect(reverse("dictionaries", args=[member.project.slug], query=request.GET or {"label": label}))


@project_page(Role.CURATOR)
def imports(request: HttpRequest, member: Member) -> HttpResponse:
    if request.method == "POST":
        label = request.POST.get("label", "")
        start_import(member, request.FILES.getlist("files"), label and parse_dictionary(label))
        return redirect("dictionary-imports", member.project.slug)
    jobs = Job.objects.filter(project=member.project).order_by("-pk")
    page = page_of(request, jobs.filter(kind=IMPORT.name), size=20)
    context = {
        "active": jobs.filter(kind__in=(IMPORT.name, UNDO.name), status__in=Job.ACTIVE),
        "page": page,
        "ended": [(job, describe(job)) for job in page if not job.active],
        "classes": CLASSES,
        "limit": MAX_FILE_BYTES // MEGABYTE,
    }
    return render(request, "dictionaries/imports.html", context)


@project_page(Role.CURATOR)
@require_POST
def undo(request: HttpRequest, member: Member, pk: int) -> HttpResponse:
    start_undo(member, pk)
    return redirect("dictionary-imports", member.project.slug)


@project_page(Role.CURATOR)
@require_safe
def export(request: HttpRequest, member: Member) -> StreamingHttpResponse:
    return dictionary_download(member.project, request.GET.get("label", ""))


def dictionary_download(project: Project, label: str) -> StreamingHttpResponse:
    labels = [parse_dictionary(label)] if label else DICTIONARIES
    name = f"{project.slug}-{labels[0] if label else 'dictionaries'}.csv"
    return download(export_terms(project, labels), name, "text/csv; charset=utf-8")
