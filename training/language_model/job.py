"""The job in which the language model reads posts. Each answer is stored as it comes, so none is paid for twice."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction

from annotate.jobs.queue import cancel_job
from annotate.jobs.work import Work
from annotate.models import Job, Post
from medlabel.errors import Conflict, UserError
from medlabel.learning.language_model.client import Answer, LanguageModel
from medlabel.learning.language_model.endpoint import site_endpoint
from medlabel.learning.language_model.failures import Failure
from medlabel.learning.language_model.reply import Reply
from medlabel.learning.reader.examples import Passage
from training.jobs import RETRAIN_READER
from training.language_model.comparison import UNSCORED, compare, gold_stamp
from training.language_model.examples import prompt_for, shows_audit_post
from training.language_model.models import LanguageModelFailure
from training.language_model.serving import choose_readings, jobs_of, last_accounts
from training.language_model.start import BUSY, of_equal_posts, unread_posts
from training.readers.models import LanguageModelReading
from training.runs.retrain import retrain_reader

MOST_TO_COMPARE = 60  # gold posts that are read first, though never more than half of a job's posts


def read_posts(work: Work) -> dict[str, Any]:
    endpoint, project = site_endpoint(), work.project
    if (endpoint.host, endpoint.model) != (work.params["host"], work.params["model"]):
        raise UserError(
            f"The job was started for {work.params['model']} at {work.params['host']}, but its worker is set up for "
            f"{endpoint.model} at {endpoint.host}. Nothing was sent there."
        )
    if jobs_of(project).filter(status__in=Job.ACTIVE, pk__lt=work.job.pk).exists():  # two commands began at once
        raise Conflict(BUSY)
    model = LanguageModel(endpoint, prompt_for(project))
    store = _Store(work, [entry.code for entry in model.prompt.classes])
    store.share_with_copies()
    failures = LanguageModelFailure.objects.filter(post__project=project, model=endpoint.model)
    failed_in = {post: job or 0 for post, job in failures.values_list("post", "job")}
    gold, others = _to_send(work, failed_in, store.account["sent"])
    total, message = store.account["sent"] + len(gold) + len(others), f"Sending posts to {endpoint.host}"

    def tick() -> None:
        work.progress(store.account["sent"] / max(total, 1), message)

    def passages(ids: Sequence[int]) -> Iterator[tuple[int, Passage]]:
        for pk in ids:  # one at a time, so that a post that is erased meanwhile is not sent
            if shows_audit_post(project, model.prompt):
                model.prompt = prompt_for(project)
            for text, drug in Post.objects.filter(pk=pk).values_list("text", "drug"):
                yield pk, Passage(text, drug)

    # The other posts are sent only once the gold posts have shown that it is not clearly worse than the local reader.
    model.read_all(passages(gold), store.keep, tick, failed_in)
    store.judge()
    if others and store.serves:
        model.read_all(passages(others), store.keep, tick, failed_in)
        store.judge()
    account = store.account
    if account["sent"] and not account["read"]:
        reasons = "; ".join(f"for {count:,}, {reason}" for reason, count in account["failures"].items())
        raise UserError(f"{endpoint.model} at {endpoint.host} read none of {account['sent']:,} posts: {reasons}.")
    if account["read"] and store.serves:
        account["reader"] = _teach_reader(work)
    return account


def _to_send(work: Work, failed_in: Mapping[int, int], sent: int) -> tuple[list[int], list[int]]:
    """Return the gold posts to compare on, and the others. Equal texts about one drug are sent once.

    Posts that failed in an earlier job go last, or those that always fail would in time use up every job.
    """
    unread = unread_posts(work.project, work.params["model"], work.params["again"])
    gold_ids = set(unread.filter(gold_statements__isnull=False).values_list("pk", flat=True))
    firsts: dict[tuple[int, str], int] = {}
    held_out = set()
    for pk, digest, drug, held in unread.order_by("digest", "pk").values_list("pk", "digest", "drug", "held_out"):
        if failed_in.get(pk) != work.job.pk and ((digest, drug) not in firsts or pk in gold_ids):
            firsts[digest, drug] = pk
            held_out |= {pk} if held else set()
    cap = len(firsts) if work.params["posts"] is None else max(work.params["posts"] - sent, 0)
    gold = [pk for pk in firsts.values() if pk in gold_ids]
    gold.sort(key=lambda pk: (failed_in.get(pk, -1), pk not in held_out))
    others = [pk for pk in firsts.values() if pk not in gold_ids]
    first = gold[: min(MOST_TO_COMPARE, max(cap // 2, cap - len(others)))]
    rest = sorted([*others, *gold[len(first) :]], key=lambda pk: failed_in.get(pk, -1))
    return first, rest[: cap - len(first)]


def _teach_reader(work: Work) -> int | None:
    """A live retraining that began earlier lacks these readings. If it ended first, its reader would stay in use."""
    work.progress(0, "Teaching the local reader")
    for live in Job.objects.filter(project=work.project, kind=RETRAIN_READER.name, status=Job.Status.RUNNING):
        cancel_job(live)
    return retrain_reader(work)["reader"]


class _Store:
    """Writes answers and the job's account. It goes on after a cancel, since an answer has been paid for."""

    def __init__(self, work: Work, covers: list[str]) -> None:
        self.work, self.covers, self.model = work, covers, work.params["model"]
        self.serves = False
        counts = dict.fromkeys(["sent", "read", "statements", "spans", "dropped", "tokens"], 0)
        # With a comparison from the start, a job that stops before it has made its own is scored by `score_again`.
        _, last = last_accounts(work.project).get(self.model, (0, {"comparison": asdict(UNSCORED)}))
        self.account: dict[str, Any] = work.job.result or {**counts, "failures": {}, "comparison": last["comparison"]}

    def share_with_copies(self) -> None:
        """A post that was imported after an equal one was read gets that reading."""
        readings = LanguageModelReading.objects.filter(model=self.model)
        posts = Post.objects.filter(project=self.work.project, secondhand="")
        copies = posts.exclude(language_model_readings__model=self.model)
        copies = copies.annotate(reading=of_equal_posts(readings).values("pk")[:1]).filter(reading__isnull=False)
        for pk, reading in list(copies.values_list("pk", "reading")):
            with self.work.commit():
                stored = readings.get(pk=reading)
                self._write(pk, Reply(stored.statements, stored.spans, 0), stored.covers, stored.serves)

    @transaction.atomic
    def keep(self, post_id: int, answer: Answer) -> None:
        account, result = self.account, answer.result
        account["sent"] += result != Failure.TOO_LONG
        account["tokens"] += answer.tokens
        if isinstance(result, Failure):
            account["failures"][str(result)] = account["failures"].get(str(result), 0) + 1
        else:
            account["read"] += 1
            account["statements"] += len(result.statements)
            account["spans"] += len(result.spans)
            account["dropped"] += result.dropped
        self.work.row.update(result=account)
        for text, digest, drug in Post.objects.filter(pk=post_id).values_list("text", "digest", "drug"):
            copies = Post.objects.filter(project=self.work.project, digest=digest, text=text, drug=drug, secondhand="")
            for pk in copies.values_list("pk", flat=True):
                self._write(pk, result, self.covers, self.serves)

    def _write(self, post_id: int, result: Reply | Failure, covers: list[str], serves: bool) -> None:
        if isinstance(result, Failure):
            failure = {"reason": result.name, "job": self.work.job}
            LanguageModelFailure.objects.update_or_create(post_id=post_id, model=self.model, defaults=failure)
            return
        # A new row gets a new id, by which the suggestions know that they are stale.
        for table in (LanguageModelReading, LanguageModelFailure):
            table.objects.filter(post=post_id, model=self.model).delete()
        if serves:
            LanguageModelReading.objects.filter(post=post_id).update(serves=False)
        LanguageModelReading.objects.create(
            post_id=post_id,
            project=self.work.project,
            model=self.model,
            statements=result.statements,
            spans=result.spans,
            covers=covers,
            serves=serves,
        )

    def judge(self) -> None:
        project = self.work.project
        scored_on = gold_stamp(project, self.model)
        comparison = compare(project, self.model, lambda _: self.work.progress(self.work.job.progress))
        self.serves = comparison.serves
        self.account |= {"comparison": asdict(comparison), "scored_on": scored_on}
        with self.work.commit():
            self.work.row.update(result=self.account)
            choose_readings(project)
