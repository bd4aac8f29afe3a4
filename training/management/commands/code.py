from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.errors import UserError
from annotate.formats.limits import check_size
from annotate.formats.tables import cell_text, read_rows
from training.concepts.coding import code_texts, project_coder

COLUMNS = ("text", "phrase", "term")


class Command(UserCommand):
    help = "Print the likeliest concept for each phrase in a file, as JSONL in the same order."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("file", type=Path, help='JSONL rows {"text": …}, a table with a text column, or a list')

    def handle(self, *args: Any, **options: Any) -> None:
        project, texts = find_project(options["project"]), _texts(options["file"])
        for coded in code_texts(project, texts, project_coder(project, self.report)):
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
