"""The effects that deserve a second look: serious events, and those that SIDER does not list for a drug."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from django.db.models import Q

from annotate.models import Project, SiderDrug
from findings.models import Summary
from medlabel.errors import UserError
from medlabel.text.vocabulary import MAX_PHRASE_LENGTH, phrase_of, phrase_of_name, starter_vocabulary

MAX_SERIOUS = 1000
SERIOUS = (
    *("Death", "Hospitalisation", "Coma", "Loss of consciousness", "Overdose", "Suicide attempt", "Suicidal thoughts"),
    *("Suicidal ideation", "Self-harm", "Homicidal thoughts", "Psychosis", "Seizure", "Stroke", "Paralysis"),
    *("Cerebrovascular accident", "Heart attack", "Cardiac arrest", "Heart failure", "Cardiac failure", "Blood clot"),
    *("Respiratory arrest", "Anaphylaxis", "Swelling of face or throat", "Severe skin reaction", "Sepsis"),
    *("Liver failure", "Hepatic failure", "Kidney failure", "Pancreatitis", "Gastrointestinal bleeding"),
    *("Gastrointestinal haemorrhage", "Bowel obstruction", "Serotonin syndrome", "Neuroleptic malignant syndrome"),
    *("Rhabdomyolysis", "Ketoacidosis", "Agranulocytosis", "Loss of vision", "Miscarriage", "Birth defect"),
)


def serious_events(project: Project) -> list[str]:
    edited = Summary.objects.filter(project=project).values_list("serious", flat=True).first()
    return list(SERIOUS) if edited is None else edited


def set_serious_events(project: Project, events: Iterable[str] | None) -> None:
    """Replace the list, or with None go back to the default one."""
    listed = None if events is None else list(dict.fromkeys(filter(None, (" ".join(line.split()) for line in events))))
    if listed and (len(listed) > MAX_SERIOUS or max(map(len, listed)) > MAX_PHRASE_LENGTH or "\0" in "".join(listed)):
        raise UserError(f"The list takes up to {MAX_SERIOUS:,} lines of text, of {MAX_PHRASE_LENGTH} characters each.")
    Summary.objects.update_or_create(project=project, defaults={"serious": listed})


def serious_test(events: Sequence[str]) -> Callable[[str, str], bool]:
    """Return a test of an effect's name and code: a line is its code, stands in its name, or is its synonym."""
    codes, phrases = set(events), {phrase_of(event) for event in events}
    exact = {wording for phrase in phrases for wording in _wordings(phrase)}
    lines = "|".join(re.escape(event.lower()) for event in events) or "(?!)"
    inside = re.compile(rf"\b(?:{lines})s?\b")
    return lambda name, code: (
        code in codes or name.lower().partition(" (")[0] in exact or bool(inside.search(name.lower()))
    )


def unlisted_test(project: Project, drugs: Iterable[str]) -> Callable[[str, str], bool]:
    """Return a test of a drug and an effect: SIDER knows them both by name, and does not list the two together."""
    listed: dict[str, set[str]] = defaultdict(set)
    rows = SiderDrug.objects.filter(Q(drug__in=set(drugs) - {""}) | Q(sider_id=""), project=project)
    for drug, effects in rows.values_list("drug", "effects"):
        listed[drug].update(effects)

    def unlisted(drug: str, effect: str) -> bool:
        if not (drug and listed[drug]):
            return False
        wordings = _wordings(phrase_of_name(effect))
        return listed[drug].isdisjoint(wordings) and not listed[""].isdisjoint(wordings)

    return unlisted


def _wordings(phrase: str) -> set[str]:
    """The phrase, with its synonyms if it names a starter concept."""
    return _starter_wordings().get(phrase, {phrase})


@cache
def _starter_wordings() -> dict[str, set[str]]:
    vocabulary, wordings = starter_vocabulary(), defaultdict(set)
    for phrase, code in vocabulary.votes:
        wordings[phrase_of(vocabulary.names[code])].add(phrase)
    return dict(wordings)
