"""Finding which of an import's posts the project has already.

A post is its id and its text. But an earlier release, or other options, may have stored the same row otherwise: not
repaired, masked by other rules, from only one of its text columns, in another encoding, without its id, or under
its thread's. Those are the same post too.
"""

import codecs
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from django.db.models import Count, Max

from annotate.models import Post, Project
from medlabel.batches import batches
from medlabel.formats.labels import flattened
from medlabel.formats.masking import FILLER, is_masked_copy, masked_value
from medlabel.formats.offsets import moved
from medlabel.formats.post_store import BATCH, Labels, PostStore
from medlabel.text.digest import digest, stand_in_id
from medlabel.text.spans import P
from medlabel.text.statements import Check, Statement

# `present` has at least the stored posts that share an id or a text with a staged one. The result is `known` and `new`.
_SCHEMA = """
CREATE TABLE present (id INTEGER PRIMARY KEY, key, digest, drug, author, held_out, stand_in);
CREATE INDEX present_by_text ON present (digest, key);
CREATE TABLE known (n INTEGER PRIMARY KEY, id UNIQUE);
CREATE TABLE new (n INTEGER PRIMARY KEY, duplicate, held_out);
CREATE TABLE wording (n, text, digest);
CREATE TABLE masked (id, text, length, place, piece);
CREATE INDEX masked_by_piece ON masked (length, place, piece);
CREATE TABLE alike (n, id, length);
"""
_WORDINGS = """
INSERT INTO wording SELECT n, text, digest FROM post WHERE n NOT IN (SELECT n FROM known)
UNION ALL SELECT DISTINCT n, original.text, digest(original.text) FROM original JOIN post USING (digest, key)
    WHERE n NOT IN (SELECT n FROM known) AND trim(original.text) != ''
"""
# Without an id on both sides, nothing but the drug and the author tells two posts apart.
_SAME_ROW = """(present.key IN (post.key, post.thread) OR (stand_in > has_id
    AND (lower(post.drug) = lower(present.drug) OR '' IN (post.drug, present.drug))
    AND (post.author = present.author OR '' IN (post.author, present.author))))"""
_EQUAL_WORDINGS = f"""
INSERT INTO alike SELECT n, id, length(wording.text)
FROM wording CROSS JOIN post USING (n) CROSS JOIN present ON present.digest = wording.digest WHERE {_SAME_ROW}
"""
# Masking keeps a text's length. A stored text is filed under one short piece of it that has no filler.
_PLACES, _PIECE = 5, 12
_MASKED_WORDINGS = f"""
WITH places (place) AS (VALUES {", ".join(f"({place})" for place in range(_PLACES + 1))})
SELECT n, id, post.key = present.key, wording.text, masked.text
FROM wording CROSS JOIN places CROSS JOIN masked ON length = length(wording.text) AND masked.place = places.place
    AND piece = substr(wording.text, length(wording.text) * places.place / {_PLACES} + 1, {_PIECE})
CROSS JOIN present USING (id) CROSS JOIN post USING (n) WHERE {_SAME_ROW}
"""
_BEST_MATCHES = """
INSERT OR IGNORE INTO known SELECT n, id FROM alike JOIN post USING (n) JOIN present USING (id)
ORDER BY post.key != present.key, length DESC, post.author != present.author, post.drug != present.drug, n, id
"""
# A new post with a known one's text is its duplicate and shares its hold-out, even if that was stored in other words.
_NEW = """
WITH twin AS (SELECT post.digest, max(held_out) AS held_out
    FROM known JOIN post USING (n) JOIN present USING (id) WHERE post.digest != present.digest GROUP BY post.digest)
INSERT INTO new (n, duplicate, held_out)
SELECT n, digest IN (SELECT digest FROM present) OR held_out IS NOT NULL OR n > min(n) OVER (PARTITION BY digest),
    coalesce(held_out, (SELECT held_out FROM present WHERE present.digest = post.digest))
FROM post LEFT JOIN twin USING (digest) WHERE n NOT IN (SELECT n FROM known)
"""
_FIELDS = ("pk", "key", "digest", "drug", "author", "held_out")
_HASHED_KEY = re.compile("[0-9a-f]{16}")
_FILLED = re.compile(f"{FILLER}{{3,}}")
_IDENTIFIER = re.compile(r"[@/]|\w\.\w|\d{3}")


def extent(project: Project) -> dict[str, Any]:
    """Return something that changes whenever a post comes or goes."""
    return Post.objects.filter(project=project).aggregate(count=Count("pk"), last=Max("pk"))


def match(project: Project, stage: PostStore) -> dict[str, Any]:
    """Fill the stage's tables `known` and `new`, and return the extent of the project for which they hold."""
    db, found = stage.db, extent(project)
    db.executescript("".join(f"DROP TABLE IF EXISTS {name};" for name in re.findall(r"TABLE (\w+)", _SCHEMA)) + _SCHEMA)
    if found["count"]:
        whole = found["count"] <= len(stage)  # then reading all its posts is quicker than asking for each of ours
        if whole:
            for batch in batches(Post.objects.filter(project=project).values_list(*_FIELDS).iterator(BATCH), BATCH):
                _note(stage, batch)
        else:
            _fetch(project, stage, "key", "post")
        db.execute("INSERT INTO known SELECT n, id FROM post JOIN present USING (digest, key)")
        db.create_function("digest", 1, digest)
        if db.execute(_WORDINGS).rowcount:
            _add_misread(stage)
            if not whole:
                _fetch(project, stage, "digest", "wording")
            db.execute(_EQUAL_WORDINGS)
            _find_masked(project, stage)
            db.execute(_BEST_MATCHES)
    db.execute(_NEW)
    return found


def _add_misread(stage: PostStore) -> None:
    """The first release took every file that was not Unicode for Windows-1252."""
    encodings = {codecs.lookup(file.encoding).name for file in stage.account.files if file.encoding} - {"cp1252"}
    (last,) = stage.db.execute("SELECT max(rowid) FROM wording").fetchone()
    for encoding in (name for name in encodings if not name.startswith(("utf", "ascii"))):
        for batch in stage.batches(f"SELECT n, text FROM wording WHERE rowid <= {last}"):
            texts = [(n, text.encode(encoding, "replace").decode("cp1252", "replace")) for n, text in batch]
            stage.db.executemany("INSERT INTO wording VALUES (?, ?, ?)", [(n, text, digest(text)) for n, text in texts])


def _fetch(project: Project, stage: PostStore, field: str, table: str) -> None:
    """Note the stored posts that share a field with a row of the stage's table."""
    for batch in stage.batches(f"SELECT DISTINCT {field} FROM {table}"):
        posts = Post.objects.filter(project=project, **{f"{field}__in": [value for (value,) in batch]})
        _note(stage, posts.values_list(*_FIELDS))


def _note(stage: PostStore, posts: Iterable[tuple[Any, ...]]) -> None:
    """`stand_in` is 2 for a post that any row with its text can be, 1 if only a row with no id can, and else 0."""
    rows = [(*post, (post[1] == stand_in_id(post[2])) + bool(_HASHED_KEY.fullmatch(post[1]))) for post in posts]
    stage.db.executemany("INSERT OR IGNORE INTO present VALUES (?, ?, ?, ?, ?, ?, ?)", rows)


def _find_masked(project: Project, stage: PostStore) -> None:
    posts = Post.objects.filter(project=project, text__contains=FILLER * 3).values_list("text", *_FIELDS)
    for batch in batches(posts.iterator(BATCH), BATCH):
        _note(stage, [post[1:] for post in batch])
        rows = [(pk, text, len(text), *_unmasked_piece(text)) for text, pk, *_ in batch]
        stage.db.executemany("INSERT INTO masked VALUES (?, ?, ?, ?, ?)", rows)
    if not stage.db.execute("SELECT 1 FROM masked").fetchone():
        return
    for batch in stage.batches(_MASKED_WORDINGS):
        alike = [
            (n, pk, len(text))
            for n, pk, same_id, text, stored in batch
            if is_masked_copy(stored, text) and (same_id or _hides_identifiers(stored, text))
        ]
        stage.db.executemany("INSERT INTO alike VALUES (?, ?, ?)", alike)


def _unmasked_piece(text: str) -> tuple[int, str]:
    """Return the first place whose piece has no filler. The last place is the text's end, and its piece is empty."""
    pieces = (text[len(text) * place // _PLACES :][:_PIECE] for place in range(_PLACES + 1))
    return next((place, piece) for place, piece in enumerate(pieces) if FILLER not in piece)


def _hides_identifiers(stored: str, text: str) -> bool:
    """Tell whether the filler stands for identifiers. A text that is nearly all filler fits any of its length."""
    hidden = (text[run.start() : run.end()] for run in _FILLED.finditer(stored))
    return masked_value(text) == stored or all(_IDENTIFIER.search(words) or not words.strip(FILLER) for words in hidden)


def moved_labels(labels: Labels, text: str, stored: str) -> Labels:
    """Those whose words the stored text lacks are left out."""
    statements = labels.statements and _moved_statements(labels.statements, text, stored)
    return replace(labels, spans=flattened(stored, _moved(labels.spans, text, stored))[0], statements=statements)


def _moved(labels: Sequence[P], text: str, stored: str) -> list[P]:
    return [each for each in moved(labels, text, stored) if stored[each.start : each.end].strip()]


def _moved_statements(statements: Sequence[Statement], text: str, stored: str) -> list[Statement]:
    return [
        each if (each.drug_start or 0) < (each.drug_end or 0) else replace(each, drug_start=None, drug_end=None)
        for each in _moved(statements, text, stored)
    ]


def moved_check(check: Check, text: str, stored: str) -> Check | None:
    sides = [_moved_statements([side], text, stored) if side else [None] for side in (check.seen, check.right)]
    return Check(sides[0][0], sides[1][0]) if all(sides) else None
