from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, project_to_import_into
from annotate.imports.pipeline import Kind, import_paths
from annotate.imports.vocabularies import describe
from medlabel.errors import UserError
from medlabel.formats.lexicons.files import with_companions
from medlabel.formats.lexicons.vocabularies import MEDDRA_FILES


class Command(UserCommand):
    help = "Import concepts: MedDRA's .asc files, SIDER, the UMLS, or a table of code, name and synonyms."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="or MedDRA's folder")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        files = with_companions([file for path in options["files"] for file in _inside(path)])
        with project_to_import_into(options["project"]) as project:
            report = import_paths(project, Kind.VOCABULARY, files, {}, self.report)
        if options["json"]:
            self.print_json(report)
        else:
            self.stdout.write(describe(report))


def _inside(path: Path) -> list[Path]:
    """A folder is searched for MedDRA's files."""
    wanted = {f"{stem}.asc" for stem in MEDDRA_FILES}
    files = [file for file in sorted(path.rglob("*")) if file.name.lower() in wanted] if path.is_dir() else [path]
    if not files:
        raise UserError(f"The folder {path} holds neither llt.asc nor pt.asc.")
    return files
