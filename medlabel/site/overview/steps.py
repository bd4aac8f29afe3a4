"""The steps of the loop as they stand, and the one to take next."""

from dataclasses import dataclass

from django.urls import reverse

from annotate.models import ListedPost, Member, Post, Project, Role, StatementCheck
from annotate.posts.progress import PostCounts
from findings.audits.models import Audit
from findings.checks.queue import unchecked
from findings.counts.query import Query
from findings.counts.selection import Selection
from findings.mentions.models import NAMED
from findings.reports.models import StudyReport
from medlabel.wording import percent, plural
from training.registry.store import current_model
from training.review.queue import sentences_in, terms_in, waiting_count
from training.runs.start import active_run, runs_of

FIRST_RUN_POSTS = 25
# A queue can be long, and its first items are worth most. After this many decisions the next step is advised.
ENOUGH_REVIEWED, ENOUGH_CHECKED = 20, 50
# A group is what the study is about, so it is checked to the end unless this many of its statements are confirmed.
ENOUGH_CONFIRMED = 200


@dataclass(frozen=True)
class Advice:
    title: str
    why: str
    page: str = ""  # a URL's name
    action: str = ""
    drug: str = ""  # the page opens on this drug or group
    pk: int | None = None  # or on this object

    def url(self, project: Project) -> str:
        args = [project.slug] if self.pk is None else [project.slug, self.pk]
        return reverse(self.page, args=args, query={"drug": self.drug} if self.drug else None)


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
    train, findings = _train(project, posts), Selection(project, Query())
    audits = list(Audit.objects.filter(project=project, withdrawn=False).order_by("pk"))
    groups = _groups_to_audit(findings, audits)
    steps = [
        _import(posts),
        _label(posts),
        _agreement(project, posts),
        train,
        _review(member, train.done),
        *_findings_and_check(member, findings, groups, bool(audits)),
        _audit(audits, groups),
        _report(member),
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
    standing = "Nothing in dispute" if shared else "Skip it if you work alone"
    return Step("Agreement", "agreement", standing, shared, None)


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


def _groups_to_audit(findings: Selection, audits: list[Audit]) -> list[str]:
    """Return the project's own groups that have posts and no audit yet."""
    audited = {audit.drug for audit in audits}
    titles = [] if "" in audited else [group.title for group in findings.rules.groups.values()]
    named = findings.mentions(NAMED)
    return [each for each in titles if each not in audited and named.filter(drug__in=findings.drugs_of(each)).exists()]


def _findings_and_check(member: Member, findings: Selection, groups: list[str], audited: bool) -> tuple[Step, Step]:
    counted, own_groups = bool(findings.edition.updated), len(findings.rules.groups)
    checks = StatementCheck.objects.filter(project=findings.project, undone_by="").count()
    why = "Many unchecked statements are wrong. Confirm or reject each with one key."
    check = None
    if group := next((each for each in groups if _needs_checks(member, findings, each)), None):
        check = Advice(f"Check {group}", why, "check", "Start checking", drug=group)
    elif not (own_groups or audited) and checks < ENOUGH_CHECKED and unchecked(member, findings).exists():
        check = Advice("Check the findings", why, "check", "Start checking")

    if counted:
        why = "Open the drug that you study and check it, or group several drugs, such as the dopamine agonists."
        read = Advice("Read the findings and choose your drugs", why, "findings", "Open the findings")
        standing = plural(own_groups, "group") + " of drugs" if own_groups else "By drug"
    else:
        why = "See what patients say about each drug. The posts are still being read."
        read, standing = Advice("Read the findings", why, "findings", "Open the findings"), "Not counted yet"
    chosen = bool(own_groups or checks or not check)
    checked = not check and bool(checks or not unchecked(member, findings).exists())
    return (
        Step("Findings", "findings", standing, counted and chosen, read),
        Step("Check", "check", plural(checks, "check"), counted and checked, check),
    )


def _needs_checks(member: Member, findings: Selection, group: str) -> bool:
    drugs = findings.drugs_of(group)
    confirmed = findings.mentions().filter(drug__in=drugs, confirmed=True)[:ENOUGH_CONFIRMED]
    return unchecked(member, findings).filter(drug__in=drugs).exists() and confirmed.count() < ENOUGH_CONFIRMED


def _audit(audits: list[Audit], groups: list[str]) -> Step:
    lists = {audit.reading_list_id: audit for audit in audits}
    unread = ListedPost.objects.filter(list__in=lists, post__gold_statements__isnull=True)
    if left := dict(unread.values_list("post", "list")):
        audit = lists[min(left.values())]
        why = "Each post that you read narrows the intervals."
        advice = Advice(f"Finish the audit of {audit.subject}", why, "audit", "Go on reading", pk=audit.pk)
        return Step("Audit", "audits", f"{plural(len(left), 'post')} to read", False, advice)
    group = groups[0] if groups else ""
    why = "Reading a random sample of posts gives each count an estimate and a 95% interval."
    advice = Advice(f"Audit {group or 'a drug'}", why, "audits", "Draw a sample", drug=group)
    standing = plural(len(audits), "audit") if audits else "No sample yet"
    return Step("Audit", "audits", standing, bool(audits) and not groups, advice)


def _report(member: Member) -> Step:
    count = StudyReport.objects.filter(project=member.project).count()
    why = "One file holds your question, methods, tables and limits, fit to print and to send."
    advice = Advice("Make the study report", why, "reports", "Go to reports")
    if member.manages and not member.project.study_details.exists():
        why = "The report prints your question, the source of the posts and your ethics statement."
        advice = Advice("Describe the study", why, "study-details", "Describe it")
    return Step("Report", "reports", plural(count, "report") if count else "None yet", bool(count), advice)
