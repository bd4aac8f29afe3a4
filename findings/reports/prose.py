"""The report's summary, methods and limits, written from the project's own figures."""

from collections.abc import Iterator
from dataclasses import dataclass

from findings.counts.rows import Row
from findings.reports.details import DETAILS
from findings.reports.document import Block, Heading, Points, ReportTable, Section, Text, words
from findings.reports.results import odds_rows, side_effects
from findings.reports.study import Study
from medlabel import __version__
from medlabel.wording import day, listed, percent, plural

_IN_SUMMARY = 3  # side effects of each subject


@dataclass(frozen=True)
class Abstract:
    figures: list[tuple[str, int]]
    points: Points


def subtitle(study: Study) -> str:
    drugs = listed(study.subjects) if 0 < len(study.subjects) <= 4 else "their medicines"
    compared = any(odds_rows(study, drug) for drug in study.subjects)
    return (
        f"What patients report of {drugs}: a descriptive{' and disproportionality' * compared} analysis of their posts"
    )


def summary(study: Study) -> Abstract:
    figures = {
        "Posts analysed": study.analysed,
        "People": study.people,
        "Posts read whole": study.labelled["whole"],
        "Statements counted": study.statements["every"],
        "Confirmed by a person": study.statements["confirmed"],
    }
    points = [("Question", study.details.question)] * bool(study.details.question)
    for drug in study.subjects:
        harms = side_effects(study, drug)
        rows = [row for row in harms if row["posts"] > 1][:_IN_SUMMARY]  # single reports tie, in no telling order
        if rows:
            named = listed(list(map(_with_share, rows)))
            text = f"The side effect{'s reported most are' if len(rows) > 1 else ' reported most is'} {named}."
        else:
            text = "No side effect was found in more than one post." if harms else "No side effect was found."
        if rows and "estimate" not in rows[0]:
            text += f" {_without_audit(rows)}"
        if rows and (frame := rows[0].get("frame")) not in (None, study.posts_about(drug)):
            text += f" These figures are for the {plural(frame, 'post')} that the audit was drawn from."
        if signals := [row["effect"] for row in odds_rows(study, drug) if row["signal"]]:
            text += f" Reported more often than with its comparators: {listed(signals)}."
        points.append((f"{drug[:1].upper()}{drug[1:]}, {plural(study.posts_about(drug), 'post')}", text))
    points += [("Conclusions", study.details.conclusions)] * bool(study.details.conclusions)
    caution = (
        "These are shares of posts, not of patients. They suggest hypotheses, and show neither incidence nor cause."
    )
    shown = [(title, number) for title, number in figures.items() if number or title != "People"]
    return Abstract(shown, Points([*points, ("How to read this", caution)]))


def _without_audit(rows: list[Row]) -> str:
    if all(row["confirmed"] == row["posts"] for row in rows):
        return "People confirmed these reports, but no audit has measured how many were missed."
    return f"These counts are {'partly ' * any(row['confirmed'] for row in rows)}unchecked."


def _with_share(row: Row) -> str:
    name = row["effect"] if row["coded"] else f"“{row['effect']}”"
    if "estimate" not in row:
        return f"{name} ({plural(row['posts'], 'post')})"
    if row["exact"]:
        return f"{name} ({plural(row['estimate'], 'post')}, {percent(row['share'])})"
    interval = f"95% interval {percent(row['share_low'])} to {percent(row['share_high'])}"
    return f"{name} (about {plural(row['estimate'], 'post')}, {percent(row['share'])}; {interval})"


def opening_sections(study: Study) -> list[Section]:
    blocks = [block for name in ("question", "source", "ethics") for block in _detail(study, name)]
    return [Section("Question, source and ethics", blocks), Section("Methods", [Text(methods(study))])]


def _detail(study: Study, name: str) -> list[Block]:
    text = getattr(study.details, name)
    return [Heading(DETAILS[name].title), Text(text) if text else Text("The authors have not stated this.", "missing")]


def methods(study: Study) -> str:
    return "\n\n".join(" ".join(part(study)) for part in (_data_methods, _estimate_methods))


def _data_methods(study: Study) -> Iterator[str]:
    dates, labelled, stored = study.dates, study.labelled, sum(study.left_out.values())
    when = f", written between {day(dates['first'])} and {day(dates['last'])}" if dates["dated"] else ""
    yield f"We analysed {plural(study.analysed, 'post')}{when}, with medlabel {__version__}."
    if stored > study.analysed:
        causes = {"copy": "copies", "secondhand": "retweets or by bots", "excluded": "excluded by a curator"}
        left = [f"{study.left_out[key]:,} {cause}" for key, cause in causes.items() if study.left_out.get(key)]
        yield f"Of {stored:,} posts we left out {stored - study.analysed:,} ({', '.join(left)})."
    if study.masked:
        # An import also counts what it masked in posts that were stored already.
        masked = "up to " * any(each["known"] for each in study.imports) + plural(study.masked, "identifier")
        yield f"On import, {masked} {'was' if study.masked == 1 else 'were'} masked."
    yield (
        "The unit was the statement: what one treatment did to, or was taken for by, the writer or someone they know."
        " Its kind was a side effect, a complaint that improved, worsened or did not change, a welcome effect, or an"
        " indication. Suspected effects counted; questions, hearsay, fears and denied effects did not."
    )
    yield f"A model ({study.findings.read_by}) found the statements. {study.reader_training}"
    work = [f"read {plural(labelled['whole'], 'post')} whole"] * bool(labelled["whole"])
    work += [f"checked {plural(labelled['checks'], 'single statement')}"] * bool(labelled["checks"])
    if work:
        yield f"People {listed(work)}, and their decisions replaced the model's."
    for row in study.agreement[:2]:
        yield f"On {plural(row['posts'], 'post')} labelled twice, {row['measure']} was {row['value']:.2f}."
    yield f"Effects were coded with {study.vocabulary}, and brands were counted under their generic names."
    yield (
        "“Drug” stands for any treatment. A post was about each drug that it named, was filed under or made a statement"
        " about, whether or not anyone in it took the drug. It counted once for each drug, effect and kind."
    )


def _estimate_methods(study: Study) -> Iterator[str]:
    for each in study.audits_in_use:
        audit, accuracy = each.audit, each.accuracy
        frame = f"the {plural(audit.frame_size, 'post')}" + (
            f" about {audit.drug}" if audit.drug else " in the project"
        )
        measured = [
            f"{name} {percent(share.value)} (95% interval {percent(share.low)} to {percent(share.high)})"
            for name, share in (("precision", accuracy.precision), ("recall", accuracy.recall))
            if share
        ]
        posts = (
            "them"
            if accuracy.posts == each.read
            else f"the {accuracy.posts:,} of them that were first read for the audit"
        )
        counts = "the counts, as checked before the draw," if accuracy.checks else "the model's counts"
        on_them = f"; on {posts}, {counts} had {listed(measured)}" if measured else ""
        if each.read < audit.frame_size:
            yield f"From {frame}, a simple random sample of {each.read:,} was read{on_them}."
        else:
            yield f"People read all of {frame}{on_them}."
    if study.audits_in_use:
        yield (
            "For each finding we stratified the frame by what was known at the draw (confirmed, counted by the model,"
            " below its threshold, or not found), and estimated the count from the sample's rate in each stratum. The"
            " 95% interval is that of the sum of the strata's beta-binomial distributions under Jeffreys priors, and"
            " allows for false and for missed statements."
        )
    if unaudited := [drug for drug in study.subjects if not study.estimator.part(drug)]:
        yield f"No sample was read for {listed(unaudited)}, whose counts therefore have no intervals."
    checked = {row["checked"] for drug in study.subjects for row in odds_rows(study, drug)}
    if checked:
        yield (
            "Reporting odds ratios compare the posts about a drug with those about its comparators and not about it,"
            " from three posts up, with Woolf's interval and no adjustment for confounders. A table with an empty"
            " cell had 0.5 added to each."
        )
    if True in checked:
        yield (
            "Where both sides were audited, the ratio is that of the estimates and its interval includes their"
            " uncertainty. A signal needed three confirmed posts, a ratio above 1, and a false discovery rate of at"
            " most 5% within its table (Benjamini–Hochberg)."
        )


def closing_sections(study: Study) -> list[Section]:
    ending = [block for name in ("conclusions", "declarations") for block in _detail(study, name)]
    sections = [
        Section("Limits", [Points(list(_limits(study).items()))]),
        Section("Conclusions and declarations", ending),
    ]
    return [*sections, Section("Appendix", [*_drug_decisions(study), *_guideline()])]


def _limits(study: Study) -> dict[str, str]:
    statements, limits = study.statements, {}
    limits["Who writes"] = (
        "People who post about a drug are not a sample of those who take it, and publicity changes what they write."
        " The number of users is unknown, so no share here is a risk. A post that only names a drug, as a question or"
        " a news item does, is among the posts about it and lowers its shares."
    )
    limits["No proof of cause"] = (
        "Reports are the writers' own, and nobody verified them or assessed single cases. The illness, other drugs or"
        " the reason for a prescription can explain a report or a raised odds ratio."
    )
    if study.audits_in_use:
        limits["What the intervals cover"] = (
            "They allow for the model's errors among the posts of a frame. They do not allow for the errors of the"
            " people who read the sample, for a wrong concept, or for posts outside the frame. None is adjusted for"
            " the number of effects, and those that rank highest are somewhat likelier to be overestimated."
        )
    for each in study.audits_in_use:
        gaps = [f"It leaves out {plural(each.outside, 'post')} that a frame drawn today would hold."] * bool(
            each.outside
        )
        gaps += [f"Its sample has {plural(each.unread, 'post')} left to read."] * bool(each.unread)
        if gaps:
            limits[f"The audit of {each.audit.subject}"] = " ".join(gaps)
    if statements["confirmed"] < statements["every"]:
        limits["Unchecked counts"] = (
            f"People have confirmed {statements['own_confirmed']:,} of the {plural(statements['own'], 'statement')}"
            f" about this report's drugs, and {statements['confirmed']:,} of the {statements['every']:,} in all."
            " The rest are unchecked."
            " A count without an interval may hold many false statements and miss many true ones, and a serious event"
            " that is not listed may have been missed."
        )
    limits["Posts, not people"] = (
        "One person may have written several posts, and the intervals treat posts as independent."
        + (" The tables give the number of people as well." if study.people else " The authors are not known.")
    )
    if statements["uncoded"] and not study.options.quotes:
        limits["Uncoded effects"] = (
            f"{plural(statements['uncoded'], 'statement')} had no concept. The tables of effects leave them out,"
            " because they would have to be named in the writers' own words."
        )
    limits["Language"] = "The model reads English only. Posts in other languages lower the shares unless excluded."
    return limits


def _drug_decisions(study: Study) -> list[Block]:
    rules = study.findings.rules

    def name(drug: str) -> str:
        return drug if study.names(drug) else "(an unlisted name)"

    rows = [
        {"name": title, "counted_as": "a group of " + ", ".join(rules.members(title))}
        for title in study.subjects
        if rules.group(title)
    ]
    rows += [{"name": name(drug), "counted_as": f"merged into {into}"} for drug, into in rules.merged.items()]
    rows += [{"name": name(drug), "counted_as": f"split off as {name(into)}"} for drug, into in rules.split.items()]
    rows += [
        {"name": name(drug), "counted_as": f"excluded{': ' * bool(why)}{why}"} for drug, why in rules.excluded.items()
    ]
    columns = [words("Name", "name"), words("How it is counted", "counted_as")]
    table = ReportTable("drug-decisions", "Groups, and the curators' decisions on drugs.", columns, rows, most=40)
    return [Heading("The drugs' definitions"), table] if rows else []


def _guideline() -> list[Block]:
    where = {
        "The design, the data and the drugs, in the title and the summary": "Title and Summary",
        "Why the study was done, and what it asks": "Question, by the authors",
        "The data's origin, period and preparation, and the vocabulary": "Source, Methods and The posts",
        "Which posts were studied, and how many left at each step": "The posts",
        "How drugs, effects and comparators are defined": "Methods, the odds ratios' captions and this appendix",
        "The measure of disproportionality, and what counts as a signal": "Methods",
        "Results with their counts and intervals, and subgroups": "Each drug's section",
        "Sensitivity analyses, and the assessment of single cases": "Not done here",
        "Limits of the data and the method": "Limits",
        "Meaning and relevance, beside other evidence": "Conclusions, by the authors",
        "Ethics, funding, interests, data and protocol": "Ethics statement and Declarations, by the authors",
    }
    rows = [{"topic": topic, "where": place} for topic, place in where.items()]
    note = (
        "READUS-PV (Drug Safety 2024;47:575–584) was written for databases of case reports, not for posts. It guided"
        " this report's contents, and these topics are our summary of it. A journal will want its own checklist."
    )
    columns = [words("Topic", "topic"), words("Where", "where")]
    return [
        Heading("Reporting guideline"),
        ReportTable("guideline", "Where the topics of READUS-PV are.", columns, rows, note),
    ]
