from argparse import ArgumentParser
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.jobs.work import run_here
from findings.hooks import UPDATE
from findings.opening import open_report
from findings.query import parse_query
from training.runs.start import catch_up

_SHOWN = 40


class Command(UserCommand):
    help = "Bring the findings up to date, and print what patients say about each drug."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true", help="print every row")
        parser.add_argument("--signals", action="store_true", help="print reporting odds ratios instead")
        parser.add_argument("--drug")
        parser.add_argument("--against", nargs="+", metavar="DRUG", help="the comparators of the odds ratios")
        parser.add_argument("--since", metavar="YYYY-MM-DD")
        parser.add_argument("--until", metavar="YYYY-MM-DD")
        parser.add_argument("--source")
        parser.add_argument("--gold", action="store_true", help="only posts that people labelled")
        parser.add_argument("--organs", action="store_true", help="roll effects up to their organ class")

    def handle(self, *args: Any, **options: Any) -> None:
        project = find_project(options["project"])
        names = ("drug", "against", "since", "until", "source", "gold", "organs")
        parameters = {name: options[name] for name in names if options[name] is not None}
        parse_query(parameters)  # a wrong filter is refused before the work
        catch_up(project, self.report)
        result: Any = run_here(project, UPDATE, report=self.report).result
        if result["notice"]:
            self.report(result["notice"])
        report = open_report(project, parameters)
        rows: Any = report.signals() if options["signals"] else report.findings()
        read = ", ".join(f"{count:,} by {labeller}" for labeller, count in report.labelled_by.items())
        self.report(f"Posts labelled: {read}. These are reports, not incidence or cause.")
        if options["json"]:
            self.print_json(list(report.flagged(rows)))
            return
        for row in rows[:_SHOWN]:
            self.stdout.write(_signal_line(row) if options["signals"] else _finding_line(row))
        if len(rows) > _SHOWN:
            self.stdout.write(f"… and {len(rows) - _SHOWN:,} more. --json prints them all.")


def _finding_line(row: Any) -> str:
    return f"{row.posts:>7,}  {row.drug or '(no drug)':<28}  {row.kind:<11}  {row.effect}"


def _signal_line(row: Any) -> str:
    odds = "undefined" if row.ratio is None else f"{row.ratio:.2f} ({row.low:.2f}–{row.high:.2f})"
    return f"{row.a:>7,}  {row.drug:<28}  {odds:<24}  {row.effect}"
