from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, project_to_import_into
from annotate.imports.pipeline import Kind, import_paths
from annotate.imports.posts.report import figures, how_read, row_summary
from annotate.imports.preview import add_planned_classes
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
            help="a class or relation type of the file, and ours for it; O leaves it out, + adds the class",
        )  # fmt: skip
        parser.add_argument(
            "--column", action="append", default=[], metavar="text=Review",
            help=f"the column for {', '.join(FIELDS)}; text=title+body for several; nothing after = for none",
        )  # fmt: skip
        parser.add_argument(
            "--keep", nargs="+", action="extend", default=[], metavar="COLUMN",
            help="other columns to store, besides those known to be harmless",
        )  # fmt: skip
        parser.add_argument("--encoding", default="", help="such as utf-8 or cp1252; guessed if left out")
        parser.add_argument("--sheet", default="", help="a workbook's sheet, by name or by number from 1")
        parser.add_argument("--header-row", type=int, default=0, metavar="N", help="the row that names the columns")
        parser.add_argument("--dates", choices=ORDERS, default="", help="how to read 01/02/2024")
        parser.add_argument("--skip-bad-rows", action="store_true")
        parser.add_argument(
            "--no-mask", action="store_true", help="keep names, addresses, birth dates, phones, handles and links"
        )
        parser.add_argument(
            "--by-model", action="store_true", help="the labels are a model's: take them as suggestions"
        )
        parser.add_argument("--json", action="store_true", help="print the report as JSON")

    def handle(self, *args: Any, **given: Any) -> None:
        # --map and --keep take several values, and so also the files that are typed after them.
        stray = [typed for typed in given["map"] if "=" not in typed and Path(typed).exists()]
        stray += [typed for typed in given["keep"] if Path(typed).exists() and ("." in typed or not given["files"])]
        files = [*given["files"], *map(Path, stray)]
        classes, keep = (
            [part.strip() for typed in given[name] if typed not in stray for part in typed.split(",")]
            for name in ("map", "keep")
        )
        if not files:
            raise UserError("Name a file or a folder to import, right after the project.")
        columns = pairs(given["column"], "text=Review")
        if len(texts := [pair.partition("=")[2] for pair in given["column"] if pair.startswith("text=")]) > 1:
            columns["text"] = "+".join(texts)
        plain = ("format", "encoding", "sheet", "header_row", "annotator", "dates", "by_model", "skip_bad_rows")
        with project_to_import_into(given["project"]) as project:
            options = ReadOptions(
                columns=columns,
                keep=keep,
                classes=pairs(classes, "ADR=SD"),
                mask=project.mask_identifiers and not given["no_mask"],
                **{name: given[name] for name in plain},
            )
            report = import_paths(
                project, Kind.POSTS, files, asdict(add_planned_classes(project, options)), self.report
            )
        if given["json"]:
            self.print_json(report)
        else:
            self._print(report)

    def _print(self, report: dict[str, Any]) -> None:
        for title, count in figures(report):
            self.stdout.write(f"{title}: {count:,}")
        self.stdout.write(row_summary(report))
        for file in report["files"][:LISTED_PLACES]:
            self.stdout.write(f"{file['name']}: {how_read(file)}")
            for column in file["columns"]:
                self.stdout.write(f"  {column['name']}: {column['use']}" + f" ({column['why']})" * bool(column["why"]))
        if len(report["files"]) > LISTED_PLACES:
            self.stdout.write("… and more files, which --json lists.")
        for notice in report["notices"]:
            places = "; ".join(notice["places"]) + "; …" * (notice["count"] > len(notice["places"]) == LISTED_PLACES)
            self.stdout.write(f"{notice['message']}: {notice['count']:,} ({places})")
        for problem in report["problems"]:
            self.stdout.write(f"Skipped {problem}")
