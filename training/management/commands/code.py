from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.formats.limits import check_size
from medlabel.formats.tables import cell_text, read_rows
from training.concepts.coding import chosen_coder, code_texts

COLUMNS = ("text", "phrase", "term")


class Command(UserCommand):
    help = "Print the likeliest concept for each phrase in a file, as JSONL in the same order."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file", type=Path, help='JSONL rows {"text": …}, a table with a text column, or a list')
        parser.add_argument("--coder", type=str.lower, choices=Project.Coder.values, help="by default the project's")
        parser.add_argument("--encoder", metavar="NAME", default="", help="for BERT: a Hugging Face name or a folder")

    def handle(self, *args: Any, **options: Any) -> None:
        project, texts = find_project(options["project"]), _texts(options["file"])
        if options["encoder"] and (options["coder"] or project.coder) != Project.Coder.BERT:
            raise UserError("--encoder names what BERT starts from, so it needs --coder bert.")
        coder = chosen_coder(project, self.report, options["coder"], options["encoder"])
        for coded in code_texts(project, texts, coder):
            self.print_json(coded._replace(confidence=round(coded.confidence, 3))._asdict())


def _texts(path: Path) -> list[str]:
    check_size(path.name, path.stat().st_size)
    texts = []
    with path.open("rb") as file:
        for row in read_rows(file, path.name, COLUMNS, headerless=["text"]):
            column = next((column for column in COLUMNS if column in row.cells), None)
            if column is None:
                raise UserError(f'{path.name}, row {row.number}: there is no "text".')
            texts.append(cell_text(row.cells[column]).encode(errors="replace").decode())
    return texts
