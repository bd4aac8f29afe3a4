"""Telling which posts are not in English."""

from functools import cache
from typing import Any

_READ = 600  # characters, from the start
_ODDS = 100  # how much likelier than English a language must be, since a short English post is near to many
_NOT_FOREIGN = ("en", "zxx")  # zxx is the code for text in no language


def foreign_language(text: str) -> str | None:
    """Return the ISO 639 code of the text's language, or None if it may be English."""
    start = text[:_READ]
    if _identifier().classify(start)[0] in _NOT_FOREIGN:
        return None
    ranked = _identifier().rank(start)
    return ranked[0][0] if ranked[0][1] > _ODDS * dict(ranked)["en"] else None


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
