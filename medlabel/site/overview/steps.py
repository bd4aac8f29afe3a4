"""The steps of the loop as they stand, and the one to take next."""

from dataclasses import dataclass

from annotate.models import ListedPost, Member, Post, Project, Role, StatementCheck
from annotate.posts.progress import PostCounts
from findings.audits.models import Audit
from findings.mentions.editions import shown_edition
from findings.mentions.models import Mention
from findings.reports.models import StudyReport
from medlabel.text.statements import KINDS
from medlabel.wording import percent, plural
from training.registry.store import current_model
from training.review.queue import sentences_in, terms_in, waiting_count
from training.runs.start import active_run, runs_of

FIRST_RUN_POSTS = 25
# A queue can be long, and its first items are worth most. After this many decisions the next step is advised.
ENOUGH_REVIEWED, ENOUGH_CHECKED = 20, 50


@dataclass(frozen=True)
class Advice:
    title: str
    why: str
    page: str = ""  # a URL's name
    action: str = ""


@dataclass(frozen=True)
class Step:
    title: str
    page: str
    standing: str
    done: bool
    advice: Advice | None  # None if nothing can be done about it now
    role: Role = Role.CURATOR


_LABEL = Advice("Label some posts", "They come with suggestions, so most take a few keys.", "label", "Label posts")


def where_it_stands(member: Member, posts: PostCounts) -> tuple[list[Step], Advice]:
    if not posts.total and not member.manages:
        return [], Advice("Nothing to label yet", "A manager has to import some posts first.")
    if not member.curates:
        return [], _LABEL
    project = member.project
    train = _train(project, posts)
    steps = [
        _import(posts),
        _label(posts),
        _agreement(project, posts),
        train,
        _review(member, train.done),
        *_findings_and_check(project),
        _audit(project),
        _report(project),
    ]
    why = "The report is made. More labels, checks and audited posts would each improve the next one."
    again = Advice("Make the study surer", why, "findings", "Open the findings")
    return steps, next((step.advice for step in steps if step.advice and not step.done), again)


def _import(posts: PostCounts) -> Step:
    why = "Bring a spreadsheet, a Reddit or Twitter dump, or another tool's export, with or without labels."
    advice = Advice("Import your posts", why, "imports", "Import a file")
    return Step("Import", "imports", plural(posts.total, "post"), bool(posts.total), advice, Role.MANAGER)


def _label(posts: PostCounts) -> Step:
    why = (
        f"A finished post that nobody disputes is gold. About {FIRST_RUN_POSTS} are enough for a first run, "
        f"and you have {posts.gold or 'none yet'}."
    )
    advice = Advice(_LABEL.title, why, _LABEL.page, _LABEL.action) if posts.unlabelled else None
    return Step("Label", "label", plural(posts.gold, "gold post"), posts.gold >= FIRST_RUN_POSTS, advice)


def _agreement(project: Project, posts: PostCounts) -> Step:
    if posts.disputed:
        why = f"Annotators differ on {plural(posts.disputed, 'post')}. A post is not gold until it is settled."
        advice = Advice("Settle the disputes", why, "disputes", "See the disputes")
        return Step("Agreement", "disputes", f"{posts.disputed:,} in dispute", False, advice)
    shared = Post.objects.filter(project=project, annotations__project=project, finished__gt=1).exists()
    return Step("Agreement", "agreement", "Nothing in dispute" if shared else "Needs a second person", shared, None)


def _train(project: Project, posts: PostCounts) -> Step:
    if active_run(project):
        advice = Advice("A run is under way", "You can go on labelling meanwhile.", "runs", "Watch the run")
        return Step("Train", "runs", "A run is under way", False, advice)
    standing = "No model yet"
    if model := current_model(project):
        standing = model.name.capitalize() + ("" if model.f1 is None else f", F1 {percent(model.f1)}")
    why = "A run learns from your labels and the unlabelled posts, and reads every post afresh."
    first = Advice("Train a model", why, "runs", "Go to training") if posts.gold else None
    return Step("Train", "runs", standing, runs_of(project).filter(status="done").exists(), first)


def _review(member: Member, has_run: bool) -> Step:
    project, waiting = member.project, waiting_count(member)
    decided = terms_in(project, member, decided=True).count() + sentences_in(project, member, decided=True).count()
    why = f"The queue holds {plural(waiting, 'item')}. The first {ENOUGH_REVIEWED} or so teach the model most."
    advice = Advice("Review what the model learnt", why, "review", "Open the queue") if waiting else None
    done = has_run and (not waiting or decided >= ENOUGH_REVIEWED)
    return Step("Review", "review", f"{waiting:,} waiting", done, advice)


def _findings_and_check(project: Project) -> tuple[Step, Step]:
    edition = shown_edition(project.pk)
    why = "See what patients say about each drug. The posts are still being read."
    wait = Advice("Read the findings", why, "findings", "Open the findings")
    counted = bool(edition and edition.updated)
    findings = Step("Findings", "findings", "By drug" if counted else "Not counted yet", counted, wait)
    checks = StatementCheck.objects.filter(project=project, undone_by="").count()
    unchecked = Mention.objects.filter(edition=edition, counted=True, confirmed=False, kind__in=KINDS)
    left = counted and unchecked.exists()
    why = "Many unchecked statements are wrong. Confirm or reject those of the drugs that you study, at a key each."
    advice = Advice("Check the findings", why, "check", "Start checking") if left else None
    done = counted and (not left or checks >= ENOUGH_CHECKED)
    return findings, Step("Check", "check", plural(checks, "check"), done, advice)


def _audit(project: Project) -> Step:
    lists = list(Audit.objects.filter(project=project, withdrawn=False).values_list("reading_list", flat=True))
    if not lists:
        why = "Reading a random sample of posts gives each count an estimate and a 95% interval."
        return Step("Audit", "audits", "No sample yet", False, Advice("Audit a drug", why, "audits", "Draw a sample"))
    unread = (
        ListedPost.objects.filter(list__in=lists, post__gold_statements__isnull=True).values("post").distinct().count()
    )
    why = f"The sample has {plural(unread, 'post')} left to read. Each one narrows the intervals."
    standing = f"{plural(unread, 'post')} to read" if unread else plural(len(lists), "audit")
    return Step("Audit", "audits", standing, not unread, Advice("Finish the audit", why, "audits", "Go on reading"))


def _report(project: Project) -> Step:
    count = StudyReport.objects.filter(project=project).count()
    why = "One file holds your question, methods, tables and limits, fit to print and to send."
    advice = Advice("Make the study report", why, "reports", "Go to reports")
    return Step("Report", "reports", plural(count, "report") if count else "None yet", bool(count), advice)
