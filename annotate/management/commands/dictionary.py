from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_or_create_project, find_project
from annotate.dictionaries.hooks import IMPORT
from annotate.dictionaries.importing import describe, local_import
from annotate.dictionaries.search import export_terms
from annotate.dictionaries.store import DICTIONARIES
from annotate.jobs.work import run_here
from medlabel.errors import UserError
from medlabel.formats.lexicons.lists import parse_dictionary


class Command(UserCommand):
    help = "Import terms from a list, a table, SIDER, MPQA, RxNorm or the UMLS, or export a project's dictionaries."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="P")
        parser.add_argument("files", metavar="FILE", nargs="*", type=Path)
        parser.add_argument("--label", default="", help="the class of terms that have none, or the one to export")
        parser.add_argument("--export", action="store_true", help="print the dictionaries as CSV")

    def handle(self, project: str, files: list[Path], label: str, export: bool, **options: Any) -> None:
        if export == bool(files):
            raise UserError("Give either a file of terms to import, or --export.")
        label = label and parse_dictionary(label)
        if export:
            for chunk in export_terms(find_project(project), [label] if label else DICTIONARIES):
                self.stdout.write(chunk.decode(), ending="")
        else:
            params = local_import(files, label)
            self.stdout.write(describe(run_here(find_or_create_project(project), IMPORT, params, self.report)))
