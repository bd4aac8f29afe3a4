"""Posts as Python users hold them: reading them, scoring a model on them, and their annotators' agreement."""

import weakref
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from medlabel.errors import UserError
from medlabel.formats.options import ReadOptions
from medlabel.formats.post_store import PostStore
from medlabel.formats.posts import read_posts
from medlabel.formats.records import Record
from medlabel.formats.sources import from_paths
from medlabel.learning.model import as_records
from medlabel.progress import progress_bar
from medlabel.text.classes import LABELS, OUTSIDE, in_order
from medlabel.text.gold import Example, Labelled
from medlabel.text.spans import Span, checked
from medlabel.text.statements import checked_statements

if TYPE_CHECKING:
    from medlabel.statistics.agreement_report import AgreementReport
    from medlabel.statistics.scores import Scores
    from medlabel.statistics.statement_scores import StatementScores


def read(*paths: str | PathLike[str], progress: bool | None = None, **options: Any) -> PostStore:
    """Read files, folders or archives in any format that an import reads. The options are those of `ReadOptions`.

    The posts wait in a temporary file, so they can be many, and can be gone through more than once.
    """
    known = [entry.name for entry in fields(ReadOptions)]
    if unknown := options.keys() - known:
        raise UserError(f"“{min(unknown)}” is not an option of read. Use one of {', '.join(known)}.")
    if not paths:
        raise UserError('Give the file to read, as in medlabel.read("posts.csv").')
    if wrong := [path for path in paths if not isinstance(path, str | PathLike)]:
        raise UserError(f"read takes paths, not a {type(wrong[0]).__name__}. Give several as medlabel.read(*paths).")
    for name, example in ("columns", {"text": "review"}), ("classes", {"ADR": "SD"}):
        given = options.get(name, {})
        if not isinstance(given, Mapping) or not all(isinstance(each, str) for each in (*given, *given.values())):
            raise UserError(f"The option {name} is a dict of strings, such as {example}.")
    sources = from_paths(Path(path).expanduser() for path in paths)
    with progress_bar("Reading", progress) as shown:
        posts = read_posts(sources, ReadOptions(**{"mask": False, **options}), progress=shown)
    weakref.finalize(posts, posts.db.close)
    return posts


def labels_of(posts: Sequence[Record]) -> list[Labelled | None]:
    """Return each post's checked labels. Spans that do not say what they cover cover every class that any uses."""
    for number, post in enumerate(posts):
        for span in post.spans or ():
            if not (isinstance(span, Span) and isinstance(span.label, str) and span.label not in ("", OUTSIDE)):
                raise UserError(
                    f"Post {post.id or number}: {span!r} is not a span of a class. Write one as "
                    'medlabel.Span(0, 4, "SD"), and leave other words unmarked.'
                )
    used = in_order(span.label for post in posts for span in post.spans or ()) or LABELS
    found: list[Labelled | None] = []
    for number, post in enumerate(posts):
        covers = () if post.spans is None else post.covers or used
        try:
            spans = checked(post.text, post.spans or (), covers)
            statements = None if post.statements is None else checked_statements(post.text, post.statements)
            sides = (side for signed in post.checks for side in (signed.check.seen, signed.check.right) if side)
            checked_statements(post.text, sides)
        except UserError as error:
            raise UserError(f"Post {post.id or number}: {error}") from error
        found.append(Labelled(spans, covers, statements) if covers or statements is not None else None)
    return found


def score(gold: Iterable[Record], tagged: Iterable[Record], merge: bool = False) -> "Scores":
    """Score a model's spans on the posts that have gold ones. With `merge`, SYM and SD are one class."""
    from medlabel.statistics import scores

    rows = [(post, own) for post, own in _paired(gold, tagged) if own.covers]
    if not rows:
        raise UserError("None of the posts has gold spans to score on.")
    examples = [Example(post.text, tuple(own.spans), frozenset(own.covers)) for post, own in rows]
    return scores.score(examples, [post.spans or () for post, _ in rows], merge)


def score_statements(gold: Iterable[Record], tagged: Iterable[Record]) -> "StatementScores":
    """Score a model's statements on the posts that have gold ones."""
    from medlabel.statistics import statement_scores

    rows = [
        (p.text, own.statements, p.statements or ()) for p, own in _paired(gold, tagged) if own.statements is not None
    ]
    if not rows:
        raise UserError("None of the posts has gold statements to score on.")
    return statement_scores.score_statements(*zip(*rows, strict=True))


def _paired(gold: Iterable[Record], tagged: Iterable[Record]) -> list[tuple[Record, Labelled]]:
    """Return each tagged post that has gold, with that gold."""
    wanted, given = list(as_records(gold)), list(as_records(tagged))
    if [post.text for post in wanted] != [post.text for post in given]:
        raise UserError(
            f"The {len(given):,} tagged posts are not the {len(wanted):,} gold posts in their order. "
            "Score as in medlabel.score(posts, model.tag(posts))."
        )
    return [(post, own) for post, own in zip(given, labels_of(wanted), strict=True) if own]


def kappa(*posts: Iterable[Record]) -> "AgreementReport":
    """Measure agreement among the annotators named in the posts, or else between several sets of the same posts."""
    from medlabel.statistics.agreement_counts import SharedPost
    from medlabel.statistics.agreement_statements import measure_agreement

    versions: dict[tuple[str, str], dict[str, Labelled]] = defaultdict(dict)
    sets = [list(own.annotations() if isinstance(own, PostStore) else as_records(own)) for own in posts]
    names = [{post.annotator for post in own if post.spans is not None or post.statements is not None} for own in sets]
    if len(sets) > 1 and (any("" in own for own in names) or len(set().union(*names)) < sum(map(len, names))):
        sets = [[replace(p, annotator=f"{p.annotator} {n}".strip()) for p in own] for n, own in enumerate(sets, 1)]
    for own in sets:
        for post, labels in zip(own, labels_of(own), strict=True):
            if labels and not post.adjudicated:
                versions[post.id, post.text][post.annotator or "unnamed"] = labels
    shared = [SharedPost(number, *key, own) for number, (key, own) in enumerate(versions.items()) if len(own) > 1]
    if not shared:
        raise UserError("No post has labels by two annotators. Posts are the same if their id and their text are.")
    return measure_agreement(shared)
