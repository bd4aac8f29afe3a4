"""The list of serious events."""

from collections.abc import Iterable

from django.db import transaction

from annotate.locks import lock_project
from annotate.models import Project
from findings.mentions.models import Edition, Mention, SeriousList
from medlabel.batches import batches
from medlabel.errors import UserError, stale_write
from medlabel.text.serious import SERIOUS, serious_test
from medlabel.text.statements import HARMS
from medlabel.text.vocabulary import MAX_PHRASE_LENGTH

MAX_SERIOUS = 1000


def latest_list(project: Project) -> SeriousList:
    """Its id is the list's version, which is 0 until someone edits it."""
    return SeriousList.objects.filter(project=project).order_by("pk").last() or SeriousList(pk=0)


def serious_events(project: Project) -> list[str]:
    edited = latest_list(project).events
    return list(SERIOUS) if edited is None else edited


def set_serious_events(project: Project, events: Iterable[str] | None, by: str, version: int | None = None) -> None:
    """Replace the list, or with None go back to the default one. `version` is the one that the curator saw."""
    listed = None if events is None else list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in events))))
    if listed and (len(listed) > MAX_SERIOUS or max(map(len, listed)) > MAX_PHRASE_LENGTH or "\0" in "".join(listed)):
        raise UserError(f"The list takes up to {MAX_SERIOUS:,} lines of text, of {MAX_PHRASE_LENGTH} characters each.")
    with transaction.atomic():
        lock_project(project.pk)
        latest = latest_list(project)
        if latest.events == listed:
            return
        if version is not None and version != latest.pk:
            raise stale_write(f"{latest.by} has changed the list")
        SeriousList.objects.create(project=project, events=listed, by=by)
        _flag_again(project)


def _flag_again(project: Project) -> None:
    is_serious = serious_test(serious_events(project))
    for edition in Edition.objects.filter(project=project).exclude(state=Edition.State.REPLACED):
        for counted in (True, False):  # each has an index of its own
            harms = Mention.objects.filter(edition=edition, counted=counted, kind__in=HARMS)
            flags = list(harms.values_list("effect", "code", "serious").distinct())
            for serious in (True, False):
                wrong = [name for name, code, flag in flags if flag != serious and is_serious(name, code) == serious]
                for names in batches(wrong, 5000):
                    harms.filter(effect__in=names).update(serious=serious)
