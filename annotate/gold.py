"""Keeping each post's gold and state in step with its annotations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import orjson
from django.db import connection, transaction
from django.dispatch import Signal

from annotate.models import Post, State
from annotate.models.fields import SpansField, StatementsField
from annotate.sql import listed, rows
from medlabel.batches import batches
from medlabel.text.gold import Labelled, agreed
from medlabel.text.layers import layered_labels

# Sent once new or changed labels, posts or terms are committed. It is how the other apps hear of them. It gives
# `project_id`, and `post_ids` if only those posts have changed.
labels_changed = Signal()

# Sent with `post_ids` in the transaction that changes their labels. A receiver's writes stand or fall with it.
changing_labels = Signal()

BATCH = 5000


def announce(project_id: int, post_ids: Sequence[int] | None = None) -> None:
    if post_ids:
        changing_labels.send(Post, post_ids=post_ids)
    transaction.on_commit(lambda: labels_changed.send(Post, project_id=project_id, post_ids=post_ids), robust=True)


def refresh_gold(post_ids: Iterable[int]) -> None:
    """Derive the posts' gold afresh. Call it in the transaction that changed their annotations."""
    for batch in batches(list(post_ids), BATCH):
        own: dict[int, list[Labelled]] = defaultdict(list)
        adjudications: dict[int, Labelled] = {}
        for post_id, adjudicated, spans, covers, statements in rows(
            "SELECT post_id, adjudicated, spans, covers, statements FROM annotate_annotation"
            f" WHERE post_id IN ({listed(batch)}) AND status = 'done' ORDER BY id"
        ):
            labels = Labelled(SpansField.parse(spans) or [], orjson.loads(covers), StatementsField.parse(statements))
            if adjudicated:
                adjudications[post_id] = labels
            else:
                own[post_id].append(labels)
        with connection.cursor() as cursor:
            cursor.executemany(
                'UPDATE annotate_post SET state = CASE WHEN "double" THEN %s ELSE %s END,'
                " finished = %s, gold = %s, gold_covers = %s, gold_statements = %s WHERE id = %s",
                [(*derived(own[post_id], adjudications.get(post_id)), post_id) for post_id in batch],
            )


def derived(own: Sequence[Labelled], adjudication: Labelled | None) -> tuple[Any, ...]:
    """Return the state if double labelled, the state if not, how many finished, and gold's three columns."""
    gold = _adjudicated(own, adjudication) if adjudication else agreed(own) if own else None
    if gold is None:
        state = State.DISPUTED if own else State.OPEN
        return state.value, state.value, len(own), None, None, None
    if_double = State.HALF if len(own) == 1 else State.GOLD  # correcting its gold does not end double labelling
    parts = (gold.spans, gold.covers, gold.statements)
    columns = (None if part is None else orjson.dumps(part).decode() for part in parts)
    return if_double.value, State.GOLD.value, len(own), *columns


def _adjudicated(own: Sequence[Labelled], adjudication: Labelled) -> Labelled:
    """An adjudication of the spans alone leaves agreed statements in the gold, and the other way round."""
    if adjudication.covers and adjudication.statements is not None:
        return adjudication
    other_layer = [
        Labelled((), (), each.statements) if adjudication.covers else replace(each, statements=None) for each in own
    ]
    common = agreed(other_layer)
    return layered_labels(adjudication, common) if common else adjudication
