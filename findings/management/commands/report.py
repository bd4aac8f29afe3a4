from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.jobs.work import run_here
from annotate.models import Job
from findings.mentions.jobs import REPORT, UPDATE
from findings.reports.details import DETAILS, REQUIRED, study_details
from findings.reports.study import ReportOptions
from medlabel.errors import UserError


class Command(UserCommand):
    help = "Make the study report: one HTML file with the methods, tables, charts and limits."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="by default it is printed")
        parser.add_argument("--tables", type=Path, metavar="FOLDER", help="write the tables there as CSV files")
        several: Any = {"nargs": "+", "action": "extend", "default": []}
        parser.add_argument("--drug", help="drugs and groups; by default the audited ones and the groups", **several)
        parser.add_argument("--against", metavar="DRUG", help="the comparators of the odds ratios", **several)
        parser.add_argument("--split", metavar="COLUMN", help="kept columns, or who", **several)
        parser.add_argument("--quotes", action="store_true", help="print quotes and uncoded phrases")
        parser.add_argument("--small-cells", action="store_true", help="print counts under five in split tables")

    def handle(self, *args: Any, **options: Any) -> None:
        project, output, folder = find_project(options["project"]), options["output"], options["tables"]
        if output and (output.is_dir() or not output.parent.is_dir()):
            raise UserError(f"{output} cannot be written: give a file's name in a folder that exists.")
        asked = ReportOptions(*(options[name] for name in ("drug", "against", "split", "quotes", "small_cells")))
        if project.jobs.filter(kind=UPDATE.name, status=Job.Status.QUEUED).exists():  # as after `medlabel train`
            run_here(project, UPDATE, report=self.report)
        result: Any = run_here(project, REPORT, asdict(asked), self.report).result
        report = project.study_reports.get(pk=result["report"])
        if output:
            output.write_bytes(report.html.encode())
        else:
            self.stdout.write(report.html)
        for table in report.tables if folder else ():
            folder.mkdir(parents=True, exist_ok=True)
            (folder / table["name"]).write_bytes(table["csv"].encode())
        details = study_details(project)
        if missing := [DETAILS[name].title.lower() for name in REQUIRED if not getattr(details, name)]:
            self.report(f"The report lacks your {', '.join(missing)}. Write that under Settings → Study.")
