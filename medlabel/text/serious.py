"""Whether a concept is a serious event, under whichever name a vocabulary gives it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cache

from medlabel.text.inheritance import wording
from medlabel.text.vocabulary import phrase_of, phrase_of_name, starter_senses, starter_vocabulary

# The list that a project starts with. Each is a starter concept, and so stands for all its medical names.
SERIOUS = (
    *("Death", "Hospitalisation", "Coma", "Loss of consciousness", "Overdose", "Circulatory collapse", "Organ failure"),
    *("Death by suicide", "Suicide attempt", "Suicidal thoughts", "Self-harm", "Homicidal thoughts", "Psychosis"),
    *("Seizure", "Stroke", "Paralysis", "Brain inflammation or damage", "Guillain-Barré syndrome"),
    *("Serotonin syndrome", "Neuroleptic malignant syndrome", "Heart attack", "Cardiac arrest", "Heart failure"),
    *("Dangerous heart rhythm", "Hypertensive crisis", "Blood clot", "Respiratory arrest", "Anaphylaxis"),
    *("Swelling of face or throat", "Severe skin reaction", "Sepsis", "Agranulocytosis", "Bone marrow failure"),
    *("Liver failure", "Kidney failure", "Pancreatitis", "Gastrointestinal bleeding", "Bowel obstruction"),
    *("Perforated gut", "Rhabdomyolysis", "Ketoacidosis", "Lactic acidosis", "Loss of vision", "Retinal detachment"),
    *("Miscarriage", "Ectopic pregnancy", "Birth defect", "Drug-induced liver injury"),
)
# With one of these a longer name no longer means the event: “Fear of death”, “Night blindness”, “Stroke volume”.
_NOT_THE_EVENT = frozenset(
    wording("prophylaxis history fear risk screening relative volume night colour sensation like cell electric").split()
)


def serious_test(events: Sequence[str] = SERIOUS) -> Callable[[str, str], bool]:
    """Return a test of a concept's name and code against a list of names and codes.

    A concept is serious if it is listed, if it has another name of a listed starter concept, or if its name holds all
    the words of one of those, as “Renal failure acute” does.
    """
    codes, listed = set(events), {wording(event) for event in events}
    everyday = {wording(name): code for code, name in starter_vocabulary().names.items()}
    starters = codes | {everyday[event] for event in listed if event in everyday}
    senses = [s for s in starter_senses() if s.code in starters or wording(s.names[0]) in listed]
    names = listed | {wording(name) for sense in senses for name in sense.names}
    phrases = {phrase for sense in senses for phrase in sense.phrases}
    parts = [frozenset(name.split()) for name in names if name]
    typed = [part for part in parts if " ".join(sorted(part)) in listed and " ".join(sorted(part)) not in everyday]

    def is_serious(name: str, code: str = "") -> bool:
        phrase = phrase_of_name(name)
        worded = wording(phrase)
        if code in codes or worded in names or phrase in phrases:
            return True
        words = frozenset(worded.split())
        if worded in everyday:  # “Sleep paralysis” is a concept of its own
            return any(part <= words for part in typed)
        return any(part <= words and _NOT_THE_EVENT.isdisjoint(words - part) for part in parts)

    return is_serious


def wordings(name: str) -> set[str]:
    """Return the name as a phrase, with all its other phrases if it names a starter concept."""
    return _starter_wordings().get(phrase := phrase_of_name(name), {phrase})


@cache
def _starter_wordings() -> dict[str, set[str]]:
    vocabulary, found = starter_vocabulary(), defaultdict[str, set[str]](set)
    for sense in starter_senses():
        found[phrase_of(vocabulary.names[sense.code])].update(sense.phrases, map(phrase_of, sense.names))
    return dict(found)
