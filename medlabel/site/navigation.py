"""The tabs of a project, in the order of the loop."""

from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from annotate.models import Role

TABS = (
    ("project", "Overview", Role.ANNOTATOR),
    ("imports", "Import", Role.MANAGER),
    ("label", "Label", Role.ANNOTATOR),
    ("posts", "Posts", Role.ANNOTATOR),
    ("agreement", "Agreement", Role.CURATOR),
    ("dictionaries", "Dictionaries", Role.ANNOTATOR),
    ("runs", "Train", Role.CURATOR),
    ("review", "Review", Role.CURATOR),
    ("findings", "Findings", Role.CURATOR),
    ("experiments", "Experiments", Role.CURATOR),
    ("exports", "Export", Role.CURATOR),
    ("project-settings", "Settings", Role.MANAGER),
)


def navigation(request: HttpRequest) -> dict[str, Any]:
    member = getattr(request, "member", None)
    if member is None:
        return {}
    tabs = [(reverse(name, args=[member.project.slug]), title) for name, title, role in TABS if member.role >= role]
    current = max((url for url, _ in tabs if request.path.startswith(url)), key=len, default="")
    return {"member": member, "project": member.project, "tabs": tabs, "current_tab": current}
