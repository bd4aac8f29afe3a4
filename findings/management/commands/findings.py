from argparse import ArgumentParser
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.jobs.work import run_here
from findings.audits.results import Estimator
from findings.audits.summary import audited
from findings.counts.changes import changes
from findings.counts.findings import Findings
from findings.counts.query import parse_query
from findings.counts.rows import Row
from findings.mentions.jobs import UPDATE
from findings.mentions.models import Shift
from findings.pages.opening import open_findings, with_status
from medlabel.errors import UserError
from medlabel.text.statements import KINDS, WHO

_SHOWN, _CHANGES_SHOWN = 40, 10
_FILTERS = ("drug", "against", "since", "until", "source", "gold", "organs", "confirmed", "who", "stopped", "split")


class Command(UserCommand):
    help = "Bring the findings up to date, and print what patients say about each drug."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true", help="print every row")
        parser.add_argument("--signals", action="store_true", help="print reporting odds ratios instead")
        parser.add_argument("--drug", help="a drug, a brand or a group")
        parser.add_argument("--against", nargs="+", metavar="DRUG", help="the comparators of the odds ratios")
        parser.add_argument("--since", metavar="YYYY-MM-DD")
        parser.add_argument("--until", metavar="YYYY-MM-DD")
        parser.add_argument("--source")
        parser.add_argument("--gold", action="store_true", help="only posts that people labelled")
        parser.add_argument("--confirmed", action="store_true", help="only statements that a person has confirmed")
        parser.add_argument("--who", choices=WHO, help="only the writer's own experience, or only other people's")
        parser.add_argument("--stopped", action="store_true", help="only what a drug was stopped or switched for")
        parser.add_argument(
            "--split", metavar="COLUMN", help="give the rows for each value of a kept column, or of who"
        )
        parser.add_argument("--organs", action="store_true", help="roll effects up to their organ class")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        parameters = {name: options[name] for name in _FILTERS if options[name] is not None}
        parse_query(parameters)  # a wrong filter is refused before the work
        result: Any = run_here(project, UPDATE, report=self.report).result
        if result["notice"]:
            self.report(result["notice"])
        findings = open_findings(project, parameters)
        if options["signals"] and (unknown := findings.unknown_drugs()):
            raise UserError(f"No post is about {' or '.join(unknown)}. Check the spelling.")
        self._describe(findings, with_changes=bool(result["read"]))
        name = "signals" if options["signals"] else "findings"
        if not options["json"]:  # where posts have no drug column, unlinked effects would fill the screen
            findings = findings.narrowed(linked=True)
        rows, estimator = findings.table(name), Estimator(findings)
        if options["json"]:
            self.print_json(list(with_status(audited(estimator, name, rows))))
            return
        for row in audited(estimator, name, rows[:_SHOWN]):
            line = _signal_line(row) if options["signals"] else _finding_line(row)
            self.stdout.write(f"{line}  [{row['split'] or 'not given'}]" if "split" in row else line)
        if len(rows) > _SHOWN:
            self.stdout.write(f"… and {len(rows) - _SHOWN:,} more. --json prints them all.")
        if name == "findings" and options["drug"] is None and (unlinked := findings.unlinked()["posts"]):
            self.report(f"Posts with a side effect that is linked to no drug: {unlinked:,}. --drug '' lists those.")

    def _describe(self, findings: Findings, with_changes: bool) -> None:
        posts, statements = findings.labelled_by(), findings.statements()
        self.report(
            f"Posts: {posts['gold']:,} with gold labels and {posts['model']:,} read by {findings.read_by}."
            f" Statements: {statements['confirmed']:,} confirmed and {statements['unchecked']:,} unchecked."
            " These are reports, not incidence or cause."
        )
        if with_changes and (found := changes(findings.project)):
            self.report(f"Counts that the new reader moved by much: {len(found.moved):,}.")
            for each in found.moved[:_CHANGES_SHOWN]:
                self.report(f"  {_shift_line(each)}")
            self.report(f"Serious reports that are no longer counted: {len(found.dropped):,}.")
            for each in found.dropped[:_CHANGES_SHOWN]:
                self.report(f"  In {each.post.key}: {_shift_line(each)}")


def _shift_line(shift: Shift) -> str:
    return f"{shift.drug or '(no drug)'}, {KINDS[shift.kind]}, {shift.effect}: {shift.before} → {shift.after}"


def _confirmed(row: Row) -> str:
    return f"{row['confirmed']:,} confirmed" if row["confirmed"] else "unchecked"


def _finding_line(row: Row) -> str:
    drug = row["drug"] or "(no drug)"
    estimate = f": an estimated {row['estimate']:,} ({row['low']:,}–{row['high']:,})" if "estimate" in row else ""
    return f"{row['posts']:>7,}  {_confirmed(row):<15}  {drug:<28}  {row['kind']:<11}  {row['effect']}{estimate}"


def _signal_line(row: Row) -> str:
    odds = "undefined" if row["ratio"] is None else f"{row['ratio']:.2f} ({row['low']:.2f}–{row['high']:.2f})"
    state = "signal" if row["signal"] else "audited" if row["checked"] else "unchecked"
    return f"{row['a']:>7,}  {state:<9}  {row['drug']:<28}  {odds:<24}  {row['effect']}"
