"""The figures that a report is made from, each fetched once, and what may be printed of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Count, Max, Min

from annotate.agreement.report import agreement, annotators
from annotate.models import Concept, Import, Post, Project
from findings.audits.progress import PostsNow
from findings.audits.results import Estimator
from findings.audits.samples import read_whole
from findings.audits.summary import AuditSummary, summary_of
from findings.counts.findings import Findings
from findings.counts.query import BY_WHO, Query
from findings.counts.rows import Row, distinct
from findings.mentions.models import NAMED, Reading
from findings.reports.details import study_details
from medlabel.errors import UserError
from medlabel.text.drugs import generic_of
from medlabel.text.statements import KINDS, OTHER
from medlabel.wording import listed, plural
from training.registry.models import FEW_HELD_OUT, TrainedReader

SMALL_CELL = 5
MAX_SUBJECTS = 20
MAX_SPLITS = 6
MAX_SPLIT_VALUES = 8  # the columns of a split table
_USUAL_SUBJECTS = 5
_USUAL_SPLITS = 3


@dataclass(frozen=True)
class ReportOptions:
    drugs: list[str] = field(default_factory=list)  # by default the audited drugs and the groups, or the commonest
    against: list[str] = field(default_factory=list)  # the comparators of the odds ratios; by default all others
    splits: list[str] = field(default_factory=list)  # by default some kept columns with few values
    quotes: bool = False  # print writers' own words
    small_cells: bool = False  # print counts under five in split tables


class Study:
    def __init__(self, project: Project, options: ReportOptions) -> None:
        self.project, self.options, self.details = project, options, study_details(project)
        self.findings = Findings(project, Query())
        if not self.findings.edition.pk:
            raise UserError("The findings have not been counted yet. Open them first, and make the report after that.")
        self.quoted: set[int] = set()  # the posts whose words are printed
        self.remembered: dict[tuple, list[Row]] = {}

    def check_options(self) -> None:
        options = self.options
        if max(len(options.drugs), len(options.against)) > MAX_SUBJECTS or len(options.splits) > MAX_SPLITS:
            raise UserError(f"A report takes up to {MAX_SUBJECTS} drugs or groups, and up to {MAX_SPLITS} splits.")
        for drug in (*options.drugs, *options.against):
            if not drug.strip() or not self.findings.narrowed(drug=drug).of_drug(NAMED).exists():
                raise UserError(f"No post is about “{drug}”.")
        for column in options.splits:
            self.findings.narrowed(split=column or "(blank)")

    @cached_property
    def estimator(self) -> Estimator:
        return Estimator(self.findings)

    @cached_property
    def subjects(self) -> list[str]:
        """The drugs and groups that get a section, under the names that the findings give them."""
        audited = [each.audit.drug for each in self.estimator.audits if each.audit.drug]
        groups = sorted(group.title for group in self.findings.rules.groups.values())
        chosen = (self.findings.narrowed(drug=drug) for drug in self.options.drugs or [*audited, *groups])
        titles = dict.fromkeys(each.query.drug or "" for each in chosen if each.of_drug(NAMED).exists())
        return list(titles)[:MAX_SUBJECTS] or [drug for drug in self.drug_posts if self.names(drug)][:_USUAL_SUBJECTS]

    @cached_property
    def own_drugs(self) -> set[str]:
        """The drugs that the subjects stand for."""
        return {member for drug in self.subjects for member in self.findings.drugs_of(drug)}

    @cached_property
    def splits(self) -> list[str]:
        if self.options.splits:
            return list(dict.fromkeys(self.options.splits))
        columns = sorted(self.findings.filters.columns, key=lambda name: not {"sex", "gender", "age"} & {name.lower()})
        few = [name for name in columns if len(self.findings.narrowed(split=name).split_values()) <= MAX_SPLIT_VALUES]
        others = self.findings.of_any_drug(*KINDS).filter(who=OTHER).exists()
        return few[:_USUAL_SPLITS] + [BY_WHO] * others

    @cached_property
    def drug_posts(self) -> dict[str, int]:
        return {drug: posts for drug, posts in self.findings.drug_posts().items() if drug}

    def posts_about(self, drug: str) -> int:
        return self.findings.narrowed(drug=drug).drug_posts()[drug]

    def names(self, drug: str) -> bool:
        """Tell whether a drug's name may be printed. A rare one that no list knows is one writer's own word."""
        rules = self.findings.rules
        known = rules.group(drug) or generic_of(drug, respell=False) or drug in rules.merged.values()
        return bool(known) or self.drug_posts.get(drug, 0) >= SMALL_CELL

    def printable(self, chosen: Findings, rows: Iterable[Row], most: int, estimates: bool = True) -> list[Row]:
        """Return the first rows, with estimates. Those in writers' own words are left out unless quotes are wanted."""
        kept: list[Row] = []
        for row in rows:
            if row["coded"] or self.options.quotes:
                kept.append(row)
            if len(kept) == most:
                break
        if estimates:
            Estimator(chosen, self.estimator.audits).add_to(kept)
        if phrases := {row["effect"] for row in kept if not row["coded"]}:
            # Any post with those words can be found by them, whatever its drug.
            having = self.findings.of_any_drug(*KINDS).filter(effect__in=phrases)
            self.quoted.update(having.values_list("post", flat=True))
        return kept

    @cached_property
    def left_out(self) -> dict[str, int]:
        """The number of posts that are left out for each cause, and under a blank one those that are analysed."""
        readings = Reading.objects.filter(edition=self.findings.edition.pk)
        return dict(readings.values_list("left_out").annotate(Count("post")))

    @property
    def analysed(self) -> int:
        return self.left_out.get("", 0)

    @cached_property
    def dates(self) -> dict[str, Any]:
        return self.findings.readings().aggregate(first=Min("date"), last=Max("date"), dated=Count("date"))

    @cached_property
    def people(self) -> int:
        posts = Post.objects.filter(pk__in=self.findings.readings().values("post")).exclude(author="")
        return posts.aggregate(people=distinct("author"))["people"]

    @cached_property
    def statements(self) -> dict[str, int]:
        said = self.findings.of_any_drug(*KINDS)
        return {
            "every": said.count(),
            "confirmed": said.filter(confirmed=True).count(),
            "own": said.filter(drug__in=self.own_drugs).count(),
            "own_confirmed": said.filter(drug__in=self.own_drugs, confirmed=True).count(),
            "uncoded": said.filter(code="").exclude(phrase="").count(),
            "unlinked": said.filter(drug="").count(),
        }

    @cached_property
    def labelled(self) -> dict[str, int]:
        return {
            "annotators": len(annotators(self.project)),
            "gold": Post.objects.gold().filter(project=self.project).count(),
            "whole": read_whole(self.project.pk).count(),
            "checks": self.project.statement_checks.filter(undone_by="").count(),
        }

    @cached_property
    def agreement(self) -> list[Row]:
        """Each measure of agreement that is defined, with its interval."""
        spans = agreement(self.project)
        stated = spans.statements
        measures = [("Cohen's κ on words, as the mean over pairs", spans.posts, spans.mean)]
        measures += [("Krippendorff's α on words", spans.posts, spans.alpha)] if spans.alpha else []
        if stated:
            measures[:0] = [
                ("F1 on statements", stated.posts, stated.f1),
                ("κ on their kind", stated.posts, stated.kappa),
            ]
        return [
            {"measure": name, "posts": posts, "value": each.value, "low": each.low, "high": each.high}
            for name, posts, each in measures
            if each.value is not None
        ]

    @cached_property
    def imports(self) -> list[dict[str, Any]]:
        """The account of each import that stands, but for those that only brought labels for stored posts."""
        standing = self.project.imports.filter(kind=Import.Kind.POSTS, stored__isnull=False, undone=False)
        return [report for report in standing.values_list("report", flat=True) if report and report["added"]]

    @property
    def masked(self) -> int:
        return sum(sum(report["masked"].values()) for report in self.imports)

    @cached_property
    def vocabulary(self) -> str:
        sources = Concept.objects.filter(project=self.project).exclude(source="").values_list("source", flat=True)
        names = sorted(sources.distinct())
        return f"the vocabulary from {listed(names)}" if names else "medlabel's model-written starter vocabulary"

    @cached_property
    def reader(self) -> TrainedReader | None:
        return TrainedReader.objects.filter(project=self.project, pk=self.findings.edition.reader or 0).first()

    @property
    def reader_training(self) -> str:
        edition = self.findings.edition
        if edition.reader_name not in (self.findings.filters.readers or [edition.reader_name]):
            return "It is a language model, which was given the guidelines and any examples from the gold."
        subject = "It" if self.findings.read_by == edition.reader_name else edition.reader_name.capitalize()
        learnt = f"{subject} learnt from medlabel's model-written examples"
        if not self.reader:
            return f"{learnt} alone." if edition.reader is None else f"{learnt} and this project's labels."
        by_model = self.reader.report["trained_on"]["language_model_posts"]
        counts = {"people's decisions on": self.reader.labelled - by_model, "a language model's readings of": by_model}
        teachers = [f"{teacher} {plural(posts, 'post')}" for teacher, posts in counts.items() if posts]
        return f"{learnt}, and then from {listed(teachers)}."

    @property
    def held_out_scores(self) -> list[Row]:
        if not (self.reader and (score := self.reader.report.get("overall"))):
            return []
        if (posts := self.reader.report["trained_on"]["held_out_posts"]) < FEW_HELD_OUT:
            return []
        measured_on = f"{plural(score['support'], 'statement')} in held-out posts"
        row = {"model": self.reader.name, "measured_on": measured_on, "posts": posts}
        return [row | {name: round(score[name], 4) for name in ("precision", "recall")}]

    @cached_property
    def audits(self) -> Sequence[AuditSummary]:
        posts = PostsNow(self.findings)
        return [summary_of(audit, posts=posts, most=10) for audit in self.project.audits.order_by("pk")]

    @property
    def audits_in_use(self) -> list[AuditSummary]:
        """Those that give the estimates of some subject."""
        used = {part.progress.audit.pk for drug in self.subjects if (part := self.estimator.part(drug))}
        return [each for each in self.audits if each.audit.pk in used]
