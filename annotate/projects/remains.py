"""Where else a project holds the words of a post that is to be erased."""

import html
import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import chain, groupby
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotate.blobs import blob_chunks, open_blob
from annotate.dictionaries.store import starter_terms
from annotate.models import Blob, Coding, Concept, PhraseChange, Post, Term, TermChange
from annotate.signals import seeking_names
from medlabel.formats import readers
from medlabel.formats.masking import FILLER, is_masked_copy
from medlabel.formats.options import ReadOptions
from medlabel.formats.records import Record, Source
from medlabel.text.dictionary import normalise

_WORD = re.compile(r"[^\W_]+")
_TELLING = 6  # words in a row, which two people seldom write by chance
_SHORTEST_QUOTE = 3  # words
_LISTED = 20


@dataclass(frozen=True)
class Remains:
    copies: list[Post]  # the post, and those that differ from it only in spacing, letter case or HTML entities
    quoting: list[Post]  # some other posts that repeat its words; they stay, and the manager is told
    uploads: list[Blob]  # files that wait to be imported and hold it
    phrases: set[str]  # of people's terms and decisions, and of stand-in names, that no other post has
    quotes: set[str]  # in the guidelines and the classes' definitions, that no other post has


def find_remains(post: Post) -> Remains:
    copies, quoting = [post], list[Post]()
    others = Post.objects.filter(project=post.project_id).exclude(pk=post.pk)
    plain, stretch = _plain(post.text), _stretch(post.text)
    for other in _with_word(others, stretch).only("key", "text", "drug").order_by("pk").iterator():
        if _plain(other.text) == plain:
            copies.append(other)
        elif len(quoting) < _LISTED and _repeats(other.text, stretch):
            quoting.append(other)
    uploads = [blob for blob in Blob.objects.filter(project=post.project_id, upload=True) if _holds(blob, post.text)]
    staying = others.exclude(pk__in=[copy.pk for copy in copies])
    return Remains(
        copies, quoting, uploads, _only_in(_phrases_from(copies), staying), _quotes_in_settings(post, staying)
    )


def _plain(text: str) -> str:
    return " ".join(html.unescape(text).casefold().split())


def _words(text: str) -> str:
    return f" {' '.join(_WORD.findall(html.unescape(text).casefold()))} "


def _stretch(text: str) -> str:
    """Return the words of the longest part that is not masked, since an upload has the rest unmasked."""
    return max((_words(part) for part in re.split(f"{FILLER}{{3,}}", text)), key=len)


def _repeats(text: str, stretch: str) -> bool:
    return stretch in _words(text) if stretch.count(" ") > _TELLING else stretch == _stretch(text) != "  "


def _with_word(posts: QuerySet[Post], words: str) -> QuerySet[Post]:
    """Narrow the posts down quickly. SQLite ignores letter case only in ASCII."""
    return posts.filter(text__icontains=max(filter(str.isascii, words.split()), key=len, default=""))


def _holds(upload: Blob, text: str) -> bool:
    stretch, plain = _stretch(text), _plain(text)
    if stretch.count(" ") > _TELLING and any(
        stretch in _words(chunk.decode(errors="replace")) for chunk in blob_chunks(upload.pk)
    ):
        return True
    # A workbook, a zip or JSON's escapes hide words from that search.
    with closing(readers.read([Source(upload.name, partial(open_blob, upload))], ReadOptions())) as items:
        texts = (each for item in items if isinstance(item, Record) for each in (item.text, *item.originals))
        return any(_plain(each) == plain or _repeats(each, stretch) or is_masked_copy(text, each) for each in texts)


def _phrases_from(copies: list[Post]) -> set[str]:
    """Return the stored phrases that stand in the posts, and that neither a file nor the starter lists gave."""
    text = "\n".join(map(normalise, {copies[0].text, *(copy.drug for copy in copies)}))
    return {phrase for phrase in _typed_phrases(copies[0].project_id) if phrase and phrase in text}


def _names(project_id: int) -> set[str]:
    return {normalise(name) for _, names in seeking_names.send(Post, project_id=project_id) for name in names or ()}


def _typed_phrases(project_id: int) -> Iterator[str]:
    from_file = Term.objects.filter(project=project_id, label=OuterRef("label"), text=OuterRef("text"))
    changes = TermChange.objects.filter(~Exists(from_file.exclude(cause=None)), project=project_id)
    for rows in (changes, Term.objects.filter(project=project_id, cause=None)):
        yield from (text for label, text in rows.values_list("label", "text") if text not in starter_terms(label))
    yield from PhraseChange.objects.filter(project=project_id).values_list("phrase", flat=True)
    yield from Coding.objects.filter(project=project_id, example=None).values_list("phrase", flat=True)
    yield from map(normalise, Concept.objects.filter(project=project_id, source="").values_list("name", flat=True))
    yield from _names(project_id)


def _only_in(phrases: set[str], others: QuerySet[Post]) -> set[str]:
    """Return the phrases that none of the other posts has, in its text or its drug column."""
    drugs = "\n".join(map(normalise, others.values_list("drug", flat=True).distinct())) if phrases else ""

    def elsewhere(phrase: str) -> bool:
        texts = _with_word(others, _words(phrase)).values_list("text", flat=True)
        return any(phrase in normalise(text) for text in texts.iterator(100))

    return {phrase for phrase in phrases if phrase not in drugs and not elsewhere(phrase)}


def _quotes_in_settings(post: Post, others: QuerySet[Post]) -> set[str]:
    """Return the post's words as the guidelines and the classes' definitions quote them, now or in their history."""
    project = post.project
    past = chain.from_iterable(project.changes.values_list("before", "after"))
    texts = {each.get("definition") if isinstance(each, dict) else each for each in (*project.own_classes, *past)}
    found = {quote for text in (project.guidelines, *texts) if isinstance(text, str) for quote in _quotes(text, post)}
    own = _only_in(set(map(normalise, found)), others)
    return {quote for quote in found if normalise(quote) in own}


def _quotes(text: str, post: Post) -> Iterator[str]:
    """Yield the stretches of the text that repeat a telling run of the post's words, or all of a shorter post."""
    words, theirs = _words(post.text).split(), list(_WORD.finditer(text))
    if (length := min(len(words), _TELLING)) < _SHORTEST_QUOTE:
        return
    runs = {tuple(words[at : at + length]) for at in range(len(words) - length + 1)}
    folded = [word[0].casefold() for word in theirs]
    starts = [at for at in range(len(folded)) if tuple(folded[at : at + length]) in runs]
    for _, following in groupby(enumerate(starts), lambda pair: pair[1] - pair[0]):
        group = [at for _, at in following]
        yield text[theirs[group[0]].start() : theirs[group[-1] + length - 1].end()]


def erasure_plan(post: Post) -> dict[str, Any]:
    """Say what erasing the post takes along, and which posts repeat its words and stay."""
    remains, project = find_remains(post), post.project
    terms = project.terms.filter(cause=None, text__in=remains.phrases).values_list("text", flat=True)
    decided = project.codings.filter(phrase__in=remains.phrases, decided__isnull=False)
    return {
        "copies": [{"id": copy.pk, "key": copy.key} for copy in remains.copies[1:]],
        "quoting": [{"id": other.pk, "key": other.key} for other in remains.quoting],
        "quotes": sorted(remains.quotes),
        "uploads": [blob.name for blob in remains.uploads],
        "phrases": sorted({*terms, *decided.values_list("phrase", flat=True)} | (remains.phrases & _names(project.pk))),
    }
