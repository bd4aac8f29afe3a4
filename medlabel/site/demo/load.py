"""Making the demo project."""

from itertools import count

from django.db import transaction

from annotate.gold import announce, refresh_gold
from annotate.models import Annotation, Flag, Post, Project, ProposedTerm, State, Status, Version
from medlabel.learning.experiments.design import Design
from medlabel.learning.selftraining.options import Options
from medlabel.site.demo.posts import DemoPost, demo_posts
from medlabel.text.classes import LABELS
from medlabel.text.digest import digest, is_held_out
from training.experiments.store import start_experiment
from training.runs.start import start_run

GUIDELINES = """\
Mark what the writer says, not what you think is true.

SD is whatever the writer puts down to a treatment, or to stopping one. SYM is what they have anyway, or take it for.
Dyskinesia is SD when levodopa brings it on, and SYM when another drug is taken against it.

Keep "severe" (INT), "awful" (N) and numbers (CD) out of other spans. "No nausea" is NG and SD; "no appetite" is one SD.
"""
# Each note, and the term that model-b proposes, belong to the labelled post that holds these words.
FLAGS = {
    "fell asleep at the wheel": "Is this one side effect, or SD and a place? The guidelines do not say.",
    "One of them makes me drowsy": "Two drugs, and the writer cannot tell which one it is.",
}
PROPOSED_TERM = "black spit"
ADJUDICATED = 6  # of the disputed posts; the rest wait for the visitor
EXPERIMENT = Design(repeats=1, folds=2, subsets=1, rounds=3, training_shares=(50, 100), dictionary_shares=(0, 100))


@transaction.atomic
def load_demo() -> Project:
    """Return the demo project, and make it first if there is none. What people have done in it stays."""
    if project := Project.objects.filter(is_demo=True).first():
        return project
    project = Project.objects.create(slug=_free_slug(), name="Parkinson’s demo", is_demo=True, guidelines=GUIDELINES)
    _add_posts(project, demo_posts())
    _add_loose_ends(project)
    start_run(project, Options(), by="")
    start_experiment(project, EXPERIMENT, by="")
    announce(project.pk)
    return project


def _free_slug() -> str:
    slugs = (f"demo-{number}" if number > 1 else "demo" for number in count(1))
    return next(slug for slug in slugs if not Project.objects.filter(slug=slug).exists())


def _add_posts(project: Project, written: list[DemoPost]) -> None:
    """Store the posts directly, since an import would turn a model's labels into suggestions."""
    posts = Post.objects.bulk_create(_post(project, each) for each in written)
    labellings = [
        {
            "post": post,
            "annotator": annotator,
            "spans": spans,
            "covers": LABELS,
            "statements": each.statements.get(annotator),
        }
        for post, each in zip(posts, written, strict=True)
        for annotator, spans in each.spans.items()
    ]
    Annotation.objects.bulk_create(
        Annotation(project=project, status=Status.DONE, version=1, **it) for it in labellings
    )
    Version.objects.bulk_create(Version(kind=Version.Kind.LABELLED, **it) for it in labellings)
    refresh_gold(post.pk for post in posts)


def _post(project: Project, written: DemoPost) -> Post:
    return Post(
        project=project,
        key=written.id,
        text=written.text,
        digest=digest(written.text),
        held_out=is_held_out(digest(written.text)),
        double=len(written.spans) > 1,
        drug=written.drug,
        date=written.date,
        source=written.source,
        author=written.author,
    )


def _add_loose_ends(project: Project) -> None:
    """Leave what a team leaves after a few days: some disputes settled, flags and a proposed term."""
    disputed = project.posts.filter(state=State.DISPUTED).order_by("pk")[:ADJUDICATED]
    taken = list(Annotation.objects.filter(post__in=list(disputed), annotator="model-a"))
    for annotation in taken:
        labelling = {
            "post_id": annotation.post_id,
            "annotator": "model-a",
            "spans": annotation.spans,
            "covers": LABELS,
            "statements": annotation.statements,
        }
        Annotation.objects.create(project=project, status=Status.DONE, version=1, adjudicated=True, **labelling)
        Version.objects.create(kind=Version.Kind.ADJUDICATED, adjudicated=True, **labelling)
    refresh_gold(annotation.post_id for annotation in taken)
    for words, note in FLAGS.items():
        Flag.objects.create(
            project=project, post=project.posts.get(text__contains=words), annotator="model-b", note=note
        )
    post = project.posts.get(text__contains=PROPOSED_TERM)
    ProposedTerm.objects.create(project=project, post=post, text=PROPOSED_TERM, label="SD", annotator="model-b")
