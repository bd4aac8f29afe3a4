"""The steps of the loop as they stand for one member, and the one to take next."""

from dataclasses import dataclass

from django.contrib.humanize.templatetags.humanize import intcomma

from annotate.models import Member, Post, Role
from annotate.posts.progress import PostCounts
from training.registry.store import current_model
from training.review.queue import waiting_count
from training.runs.start import active_run, runs_of

FIRST_RUN_POSTS = 25
SCORED_POSTS = 50


@dataclass(frozen=True)
class Step:
    title: str
    page: str  # a URL's name
    role: Role
    standing: str
    done: bool


@dataclass(frozen=True)
class Advice:
    title: str
    why: str
    page: str = ""
    action: str = ""


def _some(number: int, noun: str) -> str:
    return f"{intcomma(number)} {noun}{'' if number == 1 else 's'}"


def where_it_stands(member: Member, posts: PostCounts) -> tuple[list[Step], Advice]:
    project = member.project
    model, running = current_model(project), bool(active_run(project))
    has_run = runs_of(project).filter(status="done").exists()
    waiting = waiting_count(member) if member.curates else 0
    shared = Post.objects.filter(project=project, annotations__project=project, finished__gt=1).exists()

    training = "No model yet"
    if model:
        training = model.name.capitalize() + ("" if model.f1 is None else f", F1 {model.f1:.0%}")
    agreement = "Nothing in dispute" if shared else "No post labelled twice"
    steps = [
        Step("Import", "imports", Role.MANAGER, _some(posts.total, "post"), bool(posts.total)),
        Step("Label", "label", Role.ANNOTATOR, _some(posts.gold, "gold post"), posts.gold >= FIRST_RUN_POSTS),
        Step(
            "Agreement",
            "disputes" if posts.disputed else "agreement",
            Role.CURATOR,
            f"{intcomma(posts.disputed)} in dispute" if posts.disputed else agreement,
            shared and not posts.disputed,
        ),
        Step("Train", "runs", Role.CURATOR, "A run is under way" if running else training, has_run),
        Step("Review", "review", Role.CURATOR, f"{intcomma(waiting)} waiting", has_run and not waiting),
        Step("Findings", "findings", Role.CURATOR, "By drug", False),
    ]
    return steps, _advice(member, posts, running, has_run, waiting)


def _advice(member: Member, posts: PostCounts, running: bool, has_run: bool, waiting: int) -> Advice:
    if not posts.total:
        if not member.manages:
            return Advice("Nothing to label yet", "A manager has to import some posts first.")
        why = "Bring a spreadsheet, or an export of doccano, Label Studio or brat, with or without labels."
        return Advice("Import your posts", why, "imports", "Import a file")
    label = Advice("Label some posts", "They come with suggestions, so most take a few keys.", "label", "Label posts")
    if not member.curates:
        return label
    if posts.disputed:
        why = f"Annotators differ on {_some(posts.disputed, 'post')}. A post is not gold until it is settled."
        return Advice("Settle the disputes", why, "disputes", "See the disputes")
    if running:
        return Advice("A run is under way", "You can go on labelling meanwhile.", "runs", "Watch the run")
    if posts.gold < FIRST_RUN_POSTS and posts.unlabelled:
        why = f"About {FIRST_RUN_POSTS} gold posts are enough for a first run, and there are {posts.gold}."
        return Advice(label.title, why, label.page, label.action)
    if not has_run:
        why = "A run learns from your labels and the unlabelled posts, and proposes terms for review."
        return Advice("Train a model", why, "runs", "Go to training")
    if waiting:
        why = f"The queue holds {_some(waiting, 'item')}, the most useful first. The model learns from each decision."
        return Advice("Review what the model learnt", why, "review", "Open the queue")
    if posts.gold < SCORED_POSTS and posts.unlabelled:
        why = f"From {SCORED_POSTS} gold posts on, each model gets a score. There are {posts.gold}."
        return Advice("Label some more", why, label.page, label.action)
    why = "See what patients say about each drug. The learning curve shows whether more labelling still pays."
    return Advice("Read the findings", why, "findings", "Open the findings")
