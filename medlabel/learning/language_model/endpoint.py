"""Where the site's language model is. Only the environment can say, so no user of the site can point it elsewhere."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from medlabel.errors import UserError

MAX_MODEL_NAME = 150
NOT_SET_UP = (
    "This site has no language model. Its owner can set MEDLABEL_LLM_URL (such as http://127.0.0.1:11434/v1), "
    "MEDLABEL_LLM_MODEL and, if the server needs one, MEDLABEL_LLM_KEY, and then restart medlabel."
)


@dataclass(frozen=True)
class Endpoint:
    url: str
    model: str
    key: str = field(default="", repr=False)
    at_once: int = 4  # requests
    timeout: int = 120  # seconds for one reply

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc


def site_endpoint() -> Endpoint:
    url, model, key = (os.environ.get(f"MEDLABEL_LLM_{name}", "").strip() for name in ("URL", "MODEL", "KEY"))
    if not url:
        raise UserError(NOT_SET_UP)
    if not _is_plain_address(url):  # the value is not shown, since it may hold a password
        raise UserError(
            "MEDLABEL_LLM_URL must be a plain address like http://127.0.0.1:11434/v1. A key goes in MEDLABEL_LLM_KEY."
        )
    if not 0 < len(model) <= MAX_MODEL_NAME:
        raise UserError("Set MEDLABEL_LLM_MODEL to the name by which the server knows the model.")
    if not (key.isascii() and key.isprintable()):
        raise UserError("MEDLABEL_LLM_KEY holds a character that cannot be sent. Copy the key again.")
    base = url.rstrip("/").removesuffix("/chat/completions")
    return Endpoint(
        base, model, key, _number("AT_ONCE", Endpoint.at_once, 64), _number("TIMEOUT", Endpoint.timeout, 3600)
    )


def _is_plain_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        has_server = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_server and "@" not in parts.netloc and not parts.query and not parts.fragment


def _number(name: str, default: int, most: int) -> int:
    value = os.environ.get(f"MEDLABEL_LLM_{name}", "").strip() or str(default)
    if not (value.isdecimal() and 0 < int(value) <= most):
        raise UserError(f"MEDLABEL_LLM_{name} is “{value}”, but must be a whole number from 1 to {most}.")
    return int(value)
