"""Repairing HTML entities and garbled UTF-8, and nothing else."""

import re
from functools import cache
from typing import Any

ENTITY = re.compile(r"&(?:amp;)*#?[0-9A-Za-z]{1,24};")

# UTF-8 that was read in a one-byte encoding shows as one of these letters and then another sign that is not ASCII.
# Most posts have none, and so never meet ftfy, which is slow.
_GARBLE = re.compile(r"[\xc2-\xf4\u0400-\u045f√‚¬≈\uf8ff][^\0-\x7f]|[ÃÂ] |[\x80-\x84\x86-\x9f]")


def repaired(text: str) -> str:
    if ("&" in text and ENTITY.search(text)) or (not text.isascii() and _GARBLE.search(text)):
        from ftfy import fix_text

        return fix_text(text, _config()).replace("\0", "\ufffd")
    return text


@cache
def _config() -> Any:
    from ftfy import TextFixerConfig

    return TextFixerConfig(
        unescape_html=True,
        remove_terminal_escapes=False,
        fix_latin_ligatures=False,
        fix_character_width=False,
        uncurl_quotes=False,
        fix_line_breaks=False,
        remove_control_chars=False,
        normalization=None,
        explain=False,
    )
