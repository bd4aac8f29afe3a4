"""The report's account of how its figures came about: the posts, the labels, the models and the audits."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import Count

from annotate.agreement.report import agreement
from annotate.models import Erasure
from findings.audits.summary import AuditSummary
from findings.counts.rows import Row, distinct
from findings.exclusions.decisions import reasons
from findings.mentions.models import NAMED, Reading
from findings.reports.document import Block, Flow, ReportCell, ReportColumn, ReportTable, Section, Stage, Text, words
from findings.reports.study import SMALL_CELL, Study
from medlabel.wording import day, listed, percent, plural

_MOST_SOURCES = 12


def sections(study: Study) -> list[Section]:
    return [
        Section("The posts", list(_posts(study))),
        Section("Labelling and agreement", list(_agreement(study))),
        Section("The models and their accuracy", list(_models(study))),
        Section("The audits", list(_audits(study))),
    ]


def _posts(study: Study) -> Iterator[Block]:
    stages = list(_stages(study))
    rows = [
        row
        for stage in stages
        for row in (
            {"stage": stage.title, "posts": stage.posts},
            *({"left out": w, "posts": n} for w, n in stage.leaving),
        )
    ]
    columns = [ReportColumn("", ["stage", "left out", "posts"])]
    yield Flow(stages, ReportTable("flow-of-posts", "The flow of posts from import to analysis.", columns, rows))
    dates = study.dates
    when = f"They date from {day(dates['first'])} to {day(dates['last'])}" if dates["dated"] else "They have no dates"
    undated = f"; {study.analysed - dates['dated']:,} have no date" * (0 < dates["dated"] < study.analysed)
    who = f"They have {plural(study.people, 'distinct author')}." if study.people else "Their authors are not known."
    yield Text(f"The analysis has {plural(study.analysed, 'post')}. {when}{undated}. {who}")
    sources: Any = study.findings.readings().exclude(source="").values("source").annotate(posts=Count("post"))
    if common := list(sources.filter(posts__gte=SMALL_CELL).order_by("-posts", "source")[:200]):
        columns = [words("Source", "source"), ReportColumn("Posts", ["posts"])]
        yield ReportTable("sources", "Where the analysed posts come from.", columns, common, most=_MOST_SOURCES)


def _stages(study: Study) -> Iterator[Stage]:
    stored, rows = sum(study.left_out.values()), Counter[str]()
    for report in study.imports:
        # An import by the first release accounts only for its posts and its bad rows.
        posts = report["added"] + report["known"]
        rows.update(
            report.get("rows") or {"read": posts + report["bad_rows"], "posts": posts, "bad": report["bad_rows"]}
        )
        rows["known"] += report["known"]
    if rows["read"]:
        others = stored - (rows["posts"] - rows["known"])
        erased = Erasure.objects.filter(project_id=study.project.pk).exists()
        leaving = {
            "merged with another row of the same post": rows["merged"],
            "without a post, such as deleted texts": rows["skipped"],
            "unreadable": rows["bad"],
            "in the project already": rows["known"],
            "erased" if erased else "removed later": max(-others, 0),
            "added, from no import that still stands": max(others, 0),
        }
        yield Stage(rows["read"], f"rows in {plural(len(study.imports), 'import')}", _some(leaving))
    leaving = {
        "the same as another post": study.left_out.get(Reading.LeftOut.COPY, 0),
        "retweeted, or written by a bot": study.left_out.get(Reading.LeftOut.SECONDHAND, 0),
    }
    leaving |= {f"excluded: {why}": posts for why, posts in _exclusions(study)}
    yield Stage(stored, "posts in the project", _some(leaving))
    about = study.findings.of_any_drug(NAMED).exclude(drug="")
    named = about.aggregate(posts=distinct("post"))["posts"]
    yield Stage(
        study.analysed, "posts analysed", _some({"about no drug, or only excluded ones": study.analysed - named})
    )
    ours = about.filter(drug__in=study.own_drugs).aggregate(posts=distinct("post"))["posts"]
    if ours < named:
        yield Stage(named, "posts about a drug", [("about other drugs only", named - ours)])
    yield Stage(ours, "posts about the drugs of this report")


def _exclusions(study: Study) -> list[tuple[str, int]]:
    """Count each post once: one that is also a copy or a retweet may be left out as that."""
    left_out = Reading.objects.filter(edition=study.findings.edition.pk, left_out=Reading.LeftOut.EXCLUDED)
    return reasons(study.project, left_out.values("post"))


def _some(counts: dict[str, int]) -> list[tuple[str, int]]:
    return [(why, posts) for why, posts in counts.items() if posts]


def _agreement(study: Study) -> Iterator[Block]:
    labelled = study.labelled
    text = "Nobody has labelled a post."
    if labelled["gold"]:
        posts, annotators = plural(labelled["gold"], "post"), plural(labelled["annotators"], "annotator")
        whole = "all" if labelled["whole"] == labelled["gold"] else f"{labelled['whole']:,}"
        text = f"{annotators} labelled {posts}, and marked every statement in {whole} of them."
    checks = f" Curators made {plural(labelled['checks'], 'decision')} on single statements."
    yield Text(text + checks * bool(labelled["checks"]))
    if not study.agreement:
        yield Text("No post was labelled twice, so agreement between annotators is not known.", "caution")
        return
    columns = [words("Measure", "measure"), ReportColumn("Posts", ["posts"]), _measured("Value", "", "{:.2f}".format)]
    note = f"{agreement(study.project).blindness} Brackets hold 95% intervals."
    yield ReportTable("agreement", "Agreement between annotators.", columns, study.agreement, note)


def _measured(title: str, name: str, show: Any = percent) -> ReportColumn:
    keys = [name or "value", f"{name}_low".lstrip("_"), f"{name}_high".lstrip("_")]

    def cell(row: Row) -> ReportCell:
        value, low, high = (row.get(key) for key in keys)
        return ReportCell("–" if value is None else show(value), "" if low is None else f"{show(low)}–{show(high)}")

    return ReportColumn(title, keys, cell)


def _models(study: Study) -> Iterator[Block]:
    readings = study.findings.readings().values_list("model").annotate(posts=Count("post")).order_by("-posts", "model")
    shares = [f"{model} read {plural(posts, 'post')}" for model, posts in readings]
    text = f"Statements were found by a model: {listed(shares) or 'it read no post'}. {study.reader_training}"
    statements = study.statements
    if statements["every"]:
        text += (
            f" The counts rest on {plural(statements['every'], 'statement')}: {statements['confirmed']:,}"
            f" ({percent(statements['confirmed'] / statements['every'])}) confirmed by a person,"
            f" {statements['unlinked']:,} linked to no drug and {statements['uncoded']:,} without a concept."
        )
    yield Text(text)
    rows = [*(row for audit in study.audits if (row := _accuracy(audit))), *study.held_out_scores]
    if not rows:
        yield Text("The model's accuracy on these posts is not known. An audit measures it.", "caution")
        return
    columns = [words("Model", "model"), words("Measured on", "measured_on"), ReportColumn("Posts", ["posts"])]
    columns += [_measured("Precision", "precision"), _measured("Recall", "recall")]
    note = (
        "Precision is the share of what was counted that people found too, and recall the share of what people found"
        " that was counted. An audit measures the counts as they stood at its draw, on the sampled posts that nobody"
        " had read by then. Brackets hold 95% intervals."
    )
    if any(each.accuracy.checks for each in study.audits if _accuracy(each)):
        note += " A row with checks measures the model and the curators together, not the model alone."
    yield ReportTable("accuracy", "Measured accuracy.", columns, rows, note)


def _accuracy(summary: AuditSummary) -> Row | None:
    audit, accuracy = summary.audit, summary.accuracy
    if audit.withdrawn or not (accuracy.precision or accuracy.recall):
        return None
    counted_by = audit.reader + f" and {plural(accuracy.checks, 'check')}" * bool(accuracy.checks)
    row: Row = {"model": counted_by, "measured_on": f"the audit of {audit.subject}", "posts": accuracy.posts}
    for name, share in (("precision", accuracy.precision), ("recall", accuracy.recall)):
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), (round(each, 4) for each in share or ()), strict=False))
    return row


def _audits(study: Study) -> Iterator[Block]:
    if not study.audits:
        yield Text("No random sample has been read, so no count has an estimate or an interval.", "caution")
        return
    yield Text(
        "Each audit froze a frame of posts and put them in a random order. People read the first posts of that order"
        " whole, and medlabel suggested no statement to them. Only the unbroken start of the order is used, so a sample"
        " that is partly read is still random. Later imports are outside the frame, and so, for a drug, are the posts"
        " in which its name was missed. Posts that were read before the draw are counted exactly."
    )
    rows = [
        {
            "audit": each.audit.subject + " (withdrawn)" * each.audit.withdrawn + " (replaced)" * each.replaced,
            "drawn": f"{each.audit.created:%Y-%m-%d}",
            "seed": str(each.audit.seed),
            "frame": each.audit.frame_size,
            "sample": each.audit.size,
            **{key: getattr(each, key) for key in ("read", "read_before", "removed", "outside", "more_posts")},
        }
        for each in study.audits
    ]
    titles = {"frame": "Frame", "sample": "Sample", "read": "Read", "read_before": "Read before"}
    titles |= {"removed": "Removed", "outside": "Outside"}
    columns = [words("Audit of", "audit"), ReportColumn("Drawn", ["drawn"]), ReportColumn("Seed", ["seed"])]
    columns += [*(ReportColumn(title, [key]) for key, title in titles.items()), ReportColumn("", ["more_posts"])]
    note = (
        "Read: the start of the order that the estimates use. Read before: posts of the frame, in the sample or not,"
        " that had been read whole by the draw. Removed: erased or excluded since, and counted as reporting nothing."
        " Outside: posts that a frame drawn today would add."
    )
    yield ReportTable("audits", "Every audit that was drawn, in posts.", columns, rows, note)
