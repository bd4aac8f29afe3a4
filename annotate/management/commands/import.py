from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.access import project_slug
from annotate.commands import UserCommand, find_or_create_project
from annotate.imports.job import import_paths
from annotate.imports.report import figures
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.formats.account import LISTED_PLACES
from medlabel.formats.dates import ORDERS
from medlabel.formats.options import FORMATS, ReadOptions, pairs
from medlabel.formats.records import FIELDS


class Command(UserCommand):
    help = "Import posts, with or without labels, from files, folders or zips. All of them, or nothing."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign]  # files may follow options
        parser.add_argument("project", help="made if it is new")
        parser.add_argument("files", nargs="*", type=Path, metavar="FILE")
        parser.add_argument("--format", default="", help=f"{', '.join(FORMATS)}; guessed if left out")
        parser.add_argument("--annotator", default="", metavar="NAME", help="for labels that name nobody")
        parser.add_argument(
            "--map", nargs="+", action="extend", default=[], metavar="ADR=SD",
            help="a class of the file, and ours for it; O leaves it out",
        )  # fmt: skip
        parser.add_argument(
            "--column", action="append", default=[], metavar="text=Review",
            help=f"the column for {', '.join(FIELDS)}; nothing after = for none",
        )  # fmt: skip
        parser.add_argument("--dates", choices=ORDERS, default="", help="how to read 01/02/2024")
        parser.add_argument("--skip-bad-rows", action="store_true")
        parser.add_argument("--no-mask", action="store_true", help="keep e-mail addresses, phones, handles and links")
        parser.add_argument(
            "--by-model", action="store_true", help="the labels are a model's: take them as suggestions"
        )
        parser.add_argument("--json", action="store_true", help="print the report as JSON")

    def handle(self, *args: Any, **given: Any) -> None:
        # --map takes several pairs, and so also the files that are typed after it.
        files = [*given["files"], *(Path(typed) for typed in given["map"] if _is_file(typed))]
        classes = [pair for typed in given["map"] if not _is_file(typed) for pair in typed.split(",")]
        if not files:
            raise UserError("Name a file or a folder to import, right after the project.")
        is_new = not Project.objects.filter(slug=project_slug(given["project"])).exists()
        project = find_or_create_project(given["project"])
        try:
            options = ReadOptions(
                columns=pairs(given["column"], "text=Review"),
                classes=pairs(classes, "ADR=SD"),
                mask=project.mask_identifiers and not given["no_mask"],
                **{name: given[name] for name in ("format", "annotator", "dates", "by_model", "skip_bad_rows")},
            )
            report = import_paths(project, files, options, self.report)
        except UserError:
            if is_new and not project.posts.exists():
                project.delete()
            raise
        if given["json"]:
            self.print_json(report)
        else:
            self._print(report)

    def _print(self, report: dict[str, Any]) -> None:
        for title, count in figures(report):
            self.stdout.write(f"{title}: {count:,}")
        for notice in report["notices"]:
            places = "; ".join(notice["places"]) + "; …" * (notice["count"] > len(notice["places"]) == LISTED_PLACES)
            self.stdout.write(f"{notice['message']}: {notice['count']:,} ({places})")
        for problem in report["problems"]:
            self.stdout.write(f"Skipped {problem}")


def _is_file(typed: str) -> bool:
    return "=" not in typed and Path(typed).exists()
