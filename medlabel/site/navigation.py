"""The top bar: the steps of the loop, and under the current one its pages."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest
from django.urls import reverse

from annotate.models import Role


@dataclass(frozen=True)
class Tab:
    page: str  # a URL's name
    title: str
    role: Role = Role.CURATOR


@dataclass(frozen=True)
class BarLink:
    url: str
    title: str
    current: bool


STEPS = {
    "Overview": [Tab("project", "Overview", Role.ANNOTATOR)],
    "Data": [Tab("posts", "Posts", Role.ANNOTATOR), Tab("imports", "Import", Role.MANAGER), Tab("exports", "Export")],
    "Annotate": [
        Tab("label", "Label", Role.ANNOTATOR),
        Tab("disputes", "Disputes"),
        Tab("flags", "Flags", Role.ANNOTATOR),
        Tab("guidelines", "Guidelines", Role.ANNOTATOR),
        Tab("agreement", "Agreement"),
        Tab("dictionaries", "Dictionaries", Role.ANNOTATOR),
    ],
    "Models": [Tab("runs", "Train"), Tab("review", "Review"), Tab("experiments", "Experiments")],
    "Results": [
        Tab("findings", "Findings"),
        Tab("drugs", "Drugs"),
        Tab("exclusions", "Exclusions"),
        Tab("check", "Check"),
        Tab("audits", "Audit"),
        Tab("reports", "Report"),
    ],
    "Settings": [
        Tab("project-settings", "Project", Role.MANAGER),
        Tab("study-details", "Study", Role.MANAGER),
        Tab("classes", "Classes", Role.MANAGER),
        Tab("members", "Members", Role.MANAGER),
        Tab("project-history", "History", Role.MANAGER),
        Tab("project-erase", "Erase", Role.MANAGER),
    ],
}


def navigation(request: HttpRequest) -> dict[str, Any]:
    member = getattr(request, "member", None)
    if member is None:
        return {}
    allowed = {
        step: {reverse(tab.page, args=[member.project.slug]): tab.title for tab in tabs if member.role >= tab.role}
        for step, tabs in STEPS.items()
    }
    here = max((url for tabs in allowed.values() for url in tabs if request.path.startswith(url)), key=len, default="")
    tabs = next((tabs for tabs in allowed.values() if here in tabs and len(tabs) > 1), {})
    return {
        "member": member,
        "project": member.project,
        "steps_bar": [BarLink(next(iter(own)), step, here in own) for step, own in allowed.items() if own],
        "tabs": [BarLink(url, title, url == here) for url, title in tabs.items()],
    }
