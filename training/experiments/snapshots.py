"""Fixing the data of an experiment at its start."""

import hashlib
import zlib
from typing import Any

import orjson

from annotate.dictionaries.store import published_dictionaries
from annotate.models import Post, Project
from medlabel.batches import batches
from medlabel.errors import UserError
from medlabel.learning.experiments.design import FEWEST_POSTS, POOL_POSTS
from medlabel.learning.experiments.splits import Snapshot
from medlabel.text.dictionary import Dictionaries
from medlabel.text.gold import Example
from medlabel.text.spans import Span


def take_snapshot(project: Project) -> tuple[bytes, dict[str, Any]]:
    """Return the snapshot and what a report says about it. Its order comes from the texts, not from the import."""
    posts = Post.objects.filter(project=project).order_by("digest", "pk")
    gold = sorted(
        (digest, held_out, [span.mark for span in spans if span.label in active], active)
        for digest, held_out, spans, covers in posts.gold().values_list("digest", "held_out", "gold", "gold_covers")
        if (active := sorted({*covers}.intersection(project.classes)))
    )
    usable = len({digest for digest, held_out, *_ in gold if not held_out})
    if usable < FEWEST_POSTS:
        raise UserError(
            f"An experiment needs at least {FEWEST_POSTS} gold posts that are not held out, and this project has "
            f"{usable}. Label or import more first."
        )
    unlabelled = posts.filter(gold__isnull=True, held_out=False, duplicate=False)
    pool = list(unlabelled.values_list("digest", flat=True)[:POOL_POSTS])
    dictionaries = published_dictionaries(project)
    terms = {label: sorted(terms) for label, terms in sorted(dictionaries.terms.items())}
    content = {"gold": gold, "pool": pool, "terms": terms, "preferred": dict(sorted(dictionaries.preferred.items()))}
    written = orjson.dumps(content)
    about = {
        "gold posts": len(gold),
        "pool posts": len(pool),
        "data fingerprint": hashlib.sha256(written).hexdigest()[:16],
    }
    return zlib.compress(written, 1), about


def open_snapshot(project_id: int, stored: bytes) -> Snapshot:
    content = orjson.loads(zlib.decompress(stored))
    wanted = sorted({*(row[0] for row in content["gold"]), *content["pool"]})
    texts: dict[int, str] = {}
    for batch in batches(wanted, 5000):
        texts.update(Post.objects.filter(project=project_id, digest__in=batch).values_list("digest", "text"))
    if len(texts) < len(wanted):
        raise UserError(
            "A post of this experiment has been erased, or its import undone, since it began. Start a new experiment."
        )
    gold = content["gold"]
    return Snapshot(
        [
            Example(texts[digest], tuple(Span(*mark) for mark in spans), frozenset(covers))
            for digest, _, spans, covers in gold
        ],
        frozenset(index for index, row in enumerate(gold) if row[1]),
        {index: texts[digest] for index, digest in enumerate(content["pool"])},
        Dictionaries({label: frozenset(terms) for label, terms in content["terms"].items()}, content["preferred"]),
    )
