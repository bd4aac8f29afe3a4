"""Label a few patient posts, and learn what thousands say about each drug.

    posts = medlabel.read("posts.csv")
    model = medlabel.train(posts)
    for post in model.tag(["Sinemet gave me nausea."]):
        print(post.spans, post.statements)

Each name is imported when it is first used, so `import medlabel` takes no time.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from medlabel.errors import UserError
    from medlabel.formats.records import Record
    from medlabel.learning.model import Model, TaggedPost, load
    from medlabel.learning.posts import kappa, read, score, score_statements
    from medlabel.learning.train import train
    from medlabel.text.classes import SpanClass
    from medlabel.text.spans import Span
    from medlabel.text.statements import Statement

__version__ = "0.2.0"
__all__ = [
    "Model", "Record", "Span", "SpanClass", "Statement", "TaggedPost", "UserError",
    "kappa", "load", "read", "score", "score_statements", "train",
]  # fmt: skip

_MODULES = {
    **dict.fromkeys(["Model", "TaggedPost", "load"], "learning.model"),
    **dict.fromkeys(["kappa", "read", "score", "score_statements"], "learning.posts"),
    "Record": "formats.records",
    "Span": "text.spans",
    "SpanClass": "text.classes",
    "Statement": "text.statements",
    "UserError": "errors",
    "train": "learning.train",
}

if not TYPE_CHECKING:  # a type checker would take this to mean that any name exists

    def __getattr__(name: str) -> object:
        if name not in _MODULES:
            raise AttributeError(f"medlabel has no “{name}”. It offers {', '.join(__all__)}.")
        return getattr(import_module(f"medlabel.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
