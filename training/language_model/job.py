"""The job in which the language model reads posts. Each answer is stored as it comes, so none is paid for twice."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models.functions import Length

from annotate.jobs.work import Work
from annotate.models import Post, Project
from medlabel.errors import UserError
from medlabel.learning.language_model.client import Answer, LanguageModel
from medlabel.learning.language_model.endpoint import site_endpoint
from medlabel.learning.language_model.failures import Failure
from medlabel.learning.language_model.prompt import Prompt
from medlabel.learning.language_model.reply import Reply
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.text.gold import Labelled
from training.language_model.comparison import compare
from training.language_model.models import LanguageModelFailure
from training.language_model.serving import choose_readings
from training.language_model.start import unread_posts
from training.readers.models import LanguageModelReading
from training.runs.retrain import retrain_reader

EXAMPLES = 4
EXAMPLE_CHARACTERS = 800
MOST_TO_COMPARE = 60  # gold posts that are read first, though never more than half of a job's posts


def read_posts(work: Work) -> dict[str, Any]:
    endpoint, project = site_endpoint(), work.project
    if (endpoint.host, endpoint.model) != (work.params["host"], work.params["model"]):
        raise UserError(
            f"The job was started for {work.params['model']} at {work.params['host']}, but its worker is set up for "
            f"{endpoint.model} at {endpoint.host}. Nothing was sent there."
        )
    classes = [project.span_classes[code] for code in project.classes] if project.labels_spans else []
    model = LanguageModel(endpoint, Prompt(classes, project.guidelines, prompt_examples(project)))
    store = _Store(work, [entry.code for entry in classes])
    gold, others = _to_send(work, store)
    total, message = store.account["sent"] + len(gold) + len(others), f"Sending posts to {endpoint.host}"

    def tick() -> None:
        work.progress(store.account["sent"] / max(total, 1), message)

    # The other posts are sent only once the gold posts have shown that it is not clearly worse than the local reader.
    model.read_all(_passages(gold), store.keep, tick)
    store.judge()
    if others and store.serves:
        model.read_all(_passages(others), store.keep, tick)
        store.judge()
    account = store.account
    if account["sent"] and not account["read"]:
        reasons = "; ".join(f"for {count:,}, {reason}" for reason, count in account["failures"].items())
        raise UserError(f"{endpoint.model} at {endpoint.host} read none of {account['sent']:,} posts: {reasons}.")
    if account["read"] and store.serves:
        work.progress(0, "Teaching the local reader")
        account["reader"] = retrain_reader(work)["reader"]
    return account


def prompt_examples(project: Project) -> list[ReaderExample]:
    """Choose short gold posts that show as many kinds as can be. Held-out and audit posts must stay unseen."""
    posts = Post.objects.gold().filter(project=project, held_out=False, secondhand="", gold_statements__isnull=False)
    audited = Post.objects.filter(project=project, listings__isnull=False).values("digest")
    short = posts.exclude(digest__in=audited).annotate(length=Length("text")).filter(length__lte=EXAMPLE_CHARACTERS)
    choices = {post.text: post for post in short.order_by("digest")[:100]}
    examples: list[ReaderExample] = []
    shown: set[str] = set()

    def news(post: Post) -> tuple[bool, int]:
        """An example whose spans were not labelled would show that there are none."""
        kinds = {each.kind for each in post.gold_statements or ()} or {"none"}
        return {*project.classes} <= {*(post.gold_covers or ())}, len(kinds - shown)

    while choices and len(examples) < EXAMPLES:
        post = choices.pop(max(choices.values(), key=news).text)
        shown |= {each.kind for each in post.gold_statements or ()} or {"none"}
        passage = Passage(post.text, post.drug, gold=Labelled(post.gold_spans, post.gold_covers or ()))
        examples.append(ReaderExample(passage, post.gold_statements))
    return examples


def _to_send(work: Work, store: "_Store") -> tuple[list[int], list[int]]:
    """Return the gold posts to compare on, and the others. Equal texts about one drug are sent once."""
    unread = unread_posts(work.project, store.model, work.params["again"])
    unread = unread.exclude(pk__in=LanguageModelFailure.objects.filter(job=work.job).values("post"))
    read = LanguageModelReading.objects.filter(project=work.project, model=store.model)
    known = {(digest, drug): pk for pk, digest, drug in read.values_list("pk", "post__digest", "post__drug")}
    gold_ids = set(unread.filter(gold_statements__isnull=False).values_list("pk", flat=True))
    firsts: dict[tuple[int, str], int] = {}
    held_out = set()
    for pk, digest, drug, held in list(unread.order_by("digest", "pk").values_list("pk", "digest", "drug", "held_out")):
        if (digest, drug) in known:  # its copy was imported since
            stored = read.get(pk=known[digest, drug])
            store.write(pk, Reply(stored.statements, stored.spans, 0), stored.covers, stored.serves)
        elif (digest, drug) not in firsts or pk in gold_ids:
            firsts[digest, drug] = pk
            held_out |= {pk} if held else set()
    cap = len(firsts) if work.params["posts"] is None else max(work.params["posts"] - store.account["sent"], 0)
    gold = sorted((pk for pk in firsts.values() if pk in gold_ids), key=lambda pk: pk not in held_out)
    others = [pk for pk in firsts.values() if pk not in gold_ids]
    first = gold[: min(MOST_TO_COMPARE, max(cap // 2, cap - len(others)))]
    return first, [*others, *gold[len(first) :]][: cap - len(first)]


def _passages(ids: Sequence[int]) -> Iterator[tuple[int, Passage]]:
    for pk in ids:  # one at a time, so that a post that is erased meanwhile is not sent
        for text, drug in Post.objects.filter(pk=pk).values_list("text", "drug"):
            yield pk, Passage(text, drug)


class _Store:
    """Writes answers and the job's account. It goes on after a cancel, since an answer has been paid for."""

    def __init__(self, work: Work, covers: list[str]) -> None:
        self.work, self.covers, self.model = work, covers, work.params["model"]
        self.serves = False
        counts = dict.fromkeys(["sent", "read", "statements", "spans", "dropped", "tokens"], 0)
        self.account: dict[str, Any] = work.job.result or {**counts, "failures": {}}

    @transaction.atomic
    def keep(self, post_id: int, answer: Answer) -> None:
        account, result = self.account, answer.result
        account["sent"] += 1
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
                self.write(pk, result, self.covers, self.serves)

    @transaction.atomic
    def write(self, post_id: int, result: Reply | Failure, covers: list[str], serves: bool) -> None:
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
        comparison = compare(self.work.project, self.model, lambda _: self.work.progress(self.work.job.progress))
        self.serves, self.account["comparison"] = comparison.serves, asdict(comparison)
        with self.work.commit():
            self.work.row.update(result=self.account)
            choose_readings(self.work.project)
