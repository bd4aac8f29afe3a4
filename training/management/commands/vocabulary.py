from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_or_create_project
from annotate.jobs.work import run_here
from training.concepts.hooks import IMPORT
from training.concepts.importing import local_import


class Command(UserCommand):
    help = "Import concepts: MedDRA's .asc files, SIDER, the UMLS, or a table of code, name and synonyms."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="or MedDRA's folder")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **options: Any) -> None:
        params = local_import(options["files"])
        result: Any = run_here(find_or_create_project(options["project"]), IMPORT, params, self.report).result
        if options["json"]:
            self.print_json(result)
        else:
            self.stdout.write(f"Read {', '.join(f'{count:,} {what}' for what, count in result.items() if count)}.")
