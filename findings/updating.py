"""The findings job: read every post, code its effects, and store the readings that changed."""

import secrets
import time
from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from annotate.bulk import insert_rows
from annotate.concepts.lookup import concept_organs
from annotate.dictionaries.store import project_dictionaries
from annotate.jobs.work import Work
from annotate.models import Job, Post
from findings.hooks import UPDATE
from findings.labelled import LabelledPost, labelled_posts
from findings.models import Reading, Summary
from findings.names import About, Key, drop_unused, name_ids
from findings.packing import HEAD, STATEMENT, Labeller, Role
from findings.snapshot import drop_other_snapshots, save_snapshot
from findings.store import read_ledger
from medlabel.learning.rules.kinds import OUTCOMES, OVERALL
from medlabel.learning.rules.reading import Statement, complaints_in, read_post
from medlabel.progress import stage
from medlabel.text.drugs import generic_of
from training.concepts.codebook import Codebook


def update(work: Work) -> dict[str, Any]:
    started, project = time.monotonic(), work.project
    work.progress(0, "Reading the posts")
    # This pass sees all that those jobs were waiting to take in.
    Job.objects.filter(project=project, kind=UPDATE.name, status=Job.Status.QUEUED, due__isnull=False).delete()
    Summary.objects.get_or_create(project=project)
    dictionaries = project_dictionaries(project)
    complaints, writer = complaints_in(dictionaries), _Writer(work)
    total, done = Post.objects.filter(project=project).count(), 0
    for posts in labelled_posts(project, dictionaries):
        said = [read_post(post.text, list(post.spans), post.drug, complaints) for post in posts]
        total = max(total, done + len(posts))
        writer.code(posts, said, done / total, (done + len(posts)) / total)
        writer.write(posts, said)
        done += len(posts)
    writer.finish()
    return {"posts": done, "notice": " ".join(writer.codebook.notices), "seconds": round(time.monotonic() - started, 1)}


class _Writer:
    def __init__(self, work: Work) -> None:
        self.work, self.codebook = work, Codebook(work)
        self.organs = concept_organs(work.project)
        self.summary = Summary.objects.filter(project=work.project)
        self.ids: dict[Key, int] = {}
        self.first_with_text: dict[int, int] = {}
        self.first_by_author = {"": 0}

    def code(self, posts: Sequence[LabelledPost], said: Sequence[list[Statement]], first: float, last: float) -> None:
        for post, statements in zip(posts, said, strict=True):
            phrases = {each.phrase for each in statements if each.phrase and each.code not in self.codebook.names}
            self.codebook.note(post.pk, phrases, post.reviewable)
        self.codebook.code_noted(stage(self.work.progress, first, last))
        self.work.progress(last)

    def write(self, posts: Sequence[LabelledPost], said: Sequence[list[Statement]]) -> None:
        new: dict[Key, About] = {}
        keys = [[self._keys(post, each, new) for each in own] for post, own in zip(posts, said, strict=True)]
        new |= {key: About() for post in posts for key in _post_keys(post) if key not in self.ids}
        within = {"project": self.work.project, "pk__gte": posts[0].pk, "pk__lte": posts[-1].pk}
        stored = Reading.objects.filter(**within).values_list("pk", "head", "statements")
        old = {pk: (bytes(head), bytes(statements)) for pk, head, statements in stored}
        with self.work.commit():
            alive = set(Post.objects.filter(**within).values_list("pk", flat=True))  # one may have been erased
            self.ids |= name_ids(
                self.work.project, {k: a for k, a in new.items() if a.example in alive or not a.example}
            )
            packed = dict(zip((post.pk for post in posts), map(self._packed, posts, said, keys), strict=True))
            rows = [
                (pk, self.work.project.pk, *own) for pk, own in packed.items() if pk in alive and old.get(pk) != own
            ]
            fields = ["head", "statements"]
            insert_rows(Reading, ["post", "project", *fields], rows, unique=["post"], update=fields)

    def _keys(self, post: LabelledPost, said: Statement, new: dict[Key, About]) -> tuple[Key, Key, Key]:
        """Return the keys of a statement's drug, effect and dose, and add those that have no number yet to `new`."""
        code = said.code if said.code in self.codebook.names else said.phrase and self.codebook.code(said.phrase)
        if code:
            effect = Role.CONCEPT, self.codebook.names[code]
        else:
            effect = (Role.WORDS, said.phrase) if said.phrase else (Role.CONCEPT, OVERALL * (said.kind in OUTCOMES))
        drug, dose = (Role.DRUG, said.drug), (Role.DOSE, said.dose)
        if effect not in self.ids and effect not in new:
            new[effect] = About(code, self.organs.get(code, ""), post.pk if effect[0] == Role.WORDS else None)
        if drug not in self.ids and drug not in new:
            new[drug] = About(example=post.pk if said.drug and not generic_of(said.drug) else None)
        if dose not in self.ids:
            new[dose] = About()
        return drug, effect, dose

    def _packed(
        self, post: LabelledPost, said: list[Statement], keys: list[tuple[Key, Key, Key]]
    ) -> tuple[bytes, bytes]:
        labellers = {span.start: labeller for span, labeller in post.spans.items()}
        rows = [
            STATEMENT.pack(
                *(each.kind, labellers.get(each.start, Labeller.DICTIONARY), each.strength),
                *(self.ids.get(key, 0) for key in own),
                *(each.start, each.end, *each.timing),
            )
            for each, own in zip(said, keys, strict=True)
        ]
        text = self.first_with_text.setdefault(post.digest, post.pk)
        author = self.first_by_author.setdefault(post.author, post.pk)
        day, names = post.date.toordinal() if post.date else 0, [self.ids[key] for key in _post_keys(post)]
        return HEAD.pack(post.pk, text, author, day, *names, post.labeller, len(rows)), b"".join(rows)

    def finish(self) -> None:
        self.codebook.store()
        project, stamp, used = self.work.project, secrets.token_hex(16), set(self.ids.values())
        save_snapshot(project.pk, stamp, read_ledger(project.pk, used))
        with self.work.commit():
            notice = " ".join(self.codebook.notices)
            self.summary.update(readings_stamp=stamp, updated=timezone.now(), notice=notice)
        drop_other_snapshots(project.pk, stamp)
        drop_unused(project, used)


def _post_keys(post: LabelledPost) -> tuple[Key, Key]:
    return (Role.SOURCE, post.source), (Role.MODEL, post.model)
