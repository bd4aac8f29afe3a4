"""Starting the job in which the language model reads posts, and saying where a project stands with it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotate.jobs.queue import start_job
from annotate.jobs.work import run_here
from annotate.locks import lock_project
from annotate.models import Job, Post, Project, Suggestion
from medlabel.errors import Conflict, UserError
from medlabel.learning.language_model.endpoint import Endpoint, site_endpoint
from medlabel.learning.language_model.failures import LASTING, Failure
from training.jobs import LANGUAGE_MODEL, schedule_retraining, schedule_suggestions
from training.language_model.models import LanguageModelFailure
from training.language_model.serving import jobs_of, last_accounts
from training.readers.models import LanguageModelReading
from training.registry.files import drop_loose_files
from training.signals import run_finished

BUSY = "The language model is reading this project already. Wait for it to finish, or cancel it."


@dataclass(frozen=True)
class Standing:
    host: str
    model: str
    read: int
    unread: int  # those that a job would send
    failures: list[dict[str, Any]]  # each reason, its number of posts, and whether the next job tries them again
    comparison: dict[str, Any] | None  # with the local reader, on the latest gold
    job: Job | None


def standing_of(project: Project) -> Standing:
    endpoint = site_endpoint()
    failed = LanguageModelFailure.objects.filter(post__project=project, model=endpoint.model)
    failures = [
        {"reason": str(Failure[reason]), "posts": posts, "tried_again": Failure[reason] not in LASTING}
        for reason, posts in failed.values_list("reason").annotate(posts=Count("pk")).order_by("-posts")
    ]
    # After another model has been used, this one's readings serve again only once a job has scored them.
    model, (_, account) = next(iter(last_accounts(project).items()), ("", (0, dict[str, Any]())))
    return Standing(
        endpoint.host,
        endpoint.model,
        LanguageModelReading.objects.filter(project=project, model=endpoint.model).count(),
        unread_posts(project, endpoint.model).values("digest", "drug").distinct().count(),
        failures,
        account["comparison"] if model == endpoint.model else None,
        jobs_of(project).first(),
    )


def scores_of(project: Project) -> list[dict[str, Any]]:
    """Return each model that has read posts here, the last used first, with its comparison and the posts it serves."""
    readings = LanguageModelReading.objects.filter(project=project)
    serving = dict(readings.values_list("model").annotate(posts=Count("pk", filter=Q(serves=True))))
    return [
        {**account["comparison"], "model": model, "serving": serving[model]}
        for model, (_, account) in last_accounts(project).items()
        if model in serving
    ]


def unread_posts(project: Project, model: str, again: bool = False) -> QuerySet[Post]:
    """With `again`, also those for which the model has given a reply that could not be used."""
    readings = LanguageModelReading.objects.filter(model=model)
    posts = Post.objects.filter(~Exists(of_equal_posts(readings)), project=project, secondhand="")
    lasting = LanguageModelFailure.objects.filter(model=model, reason__in=[failure.name for failure in LASTING])
    return posts if again else posts.filter(~Exists(of_equal_posts(lasting)))


def of_equal_posts(answers: QuerySet[Any]) -> QuerySet[Any]:
    """Narrow readings or failures, as a subquery, to those of the outer post and its copies about the same drug."""
    return answers.filter(**{f"post__{field}": OuterRef(field) for field in ("project", "digest", "drug")})


@transaction.atomic
def start_reading(project: Project, posts: int | None, by: str, again: bool = False, host: str = "") -> Job:
    """Send at most `posts` posts, or all if that is None. `host` is the one that the person was shown."""
    endpoint = site_endpoint()
    if host and host != endpoint.host:
        raise Conflict(f"The language model is now at {endpoint.host}, not {host}. Nothing was sent.")
    lock_project(project.pk)
    return start_job(project, LANGUAGE_MODEL, _params(project, endpoint, posts, again), by)


def read_now(project: Project, posts: int | None, again: bool, report: Callable[[str], None]) -> Job:
    return run_here(project, LANGUAGE_MODEL, _params(project, site_endpoint(), posts, again), report)


def _params(project: Project, endpoint: Endpoint, posts: int | None, again: bool) -> dict[str, Any]:
    if posts is not None and posts < 1:
        raise UserError(f"The number of posts is {posts}, but must be 1 or more.")
    if jobs_of(project).filter(status__in=Job.ACTIVE).exists():
        raise Conflict(BUSY)
    return {"host": endpoint.host, "model": endpoint.model, "posts": posts, "again": again}


def reading_ended(job: Job) -> None:
    """What was read counts however the job ended."""
    drop_loose_files(job)
    if job.result:
        announce_readings(job.project_id)


def announce_readings(project_id: int) -> None:
    """Have the reader, the suggestions and the findings follow the readings that now serve."""
    withdrawn = LanguageModelReading.objects.filter(post=OuterRef("post"), model=OuterRef("model"), serves=False)
    # Where there is no tagger, nothing would write over the spans of a reading that no longer serves.
    Suggestion.objects.filter(Exists(withdrawn), project=project_id).exclude(tagged_with="").update(
        spans=None, covers=[], model="", tagged_with=""
    )
    schedule_retraining(project_id)
    schedule_suggestions(project_id)
    run_finished.send(Job, project_id=project_id)
