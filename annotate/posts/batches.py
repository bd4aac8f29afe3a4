"""Cutting stored posts into batches that are bounded by their text, so that memory stays flat however long they are."""

from array import array

from django.db.models import QuerySet
from django.db.models.functions import Length

from annotate.models import Post
from medlabel.batches import BATCH_CHARACTERS


def id_batches(posts: QuerySet[Post], most: int, characters: int = BATCH_CHARACTERS) -> "list[array[int]]":
    ids: list[array[int]] = []
    room = 0
    for pk, length in posts.order_by("pk").values_list("pk", Length("text")).iterator():
        if room <= 0 or len(ids[-1]) == most:
            ids.append(array("q"))
            room = characters
        ids[-1].append(pk)
        room -= length
    return ids
