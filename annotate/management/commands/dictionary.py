from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project, project_to_import_into
from annotate.dictionaries.search import export_terms
from annotate.dictionaries.store import dictionary_of
from annotate.imports.pipeline import Kind, import_paths
from annotate.imports.terms import describe
from medlabel.errors import UserError
from medlabel.formats.lexicons.files import with_companions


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
        if export:
            found = find_project(project)
            for chunk in export_terms(found, label and dictionary_of(found, label)):
                self.stdout.write(chunk.decode(), ending="")
            return
        with project_to_import_into(project) as found:
            chosen = {"label": label and dictionary_of(found, label)}
            self.stdout.write(describe(import_paths(found, Kind.TERMS, with_companions(files), chosen, self.report)))
