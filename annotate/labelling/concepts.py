"""The concept that the editor shows for a span, and the others that it offers."""

from typing import Any

from annotate.concepts.lookup import concept_names, phrase_codes, search_concepts
from annotate.models import Project
from medlabel.text.vocabulary import phrase_of


def concept_choices(project: Project, phrase: str, code: str, search: str) -> dict[str, Any]:
    code = code or next(iter(phrase_codes(project, [phrase_of(phrase)]).values()), "")
    return {
        "current": {"code": code, "name": concept_names(project, [code]).get(code, code)} if code else None,
        "found": [{"code": found, "name": name} for found, name in search_concepts(project, search)],
    }
