import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.exports.export import GOLD, LABEL_SETS, export, labelled
from medlabel.formats.writers import WRITERS
from medlabel.progress import progress_bar


class Command(UserCommand):
    help = "Export a project's posts and labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--format", required=True, help=", ".join(WRITERS))
        parser.add_argument("--labels", choices=LABEL_SETS, default=GOLD)
        parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="stdout if left out")

    def handle(self, *args: Any, **given: Any) -> None:
        project = find_project(given["project"])
        with progress_bar("Exporting") as progress:
            file = export(project, given["format"], given["labels"], progress=progress)
            if given["output"] is None:
                sys.stdout.buffer.writelines(file.chunks)
                sys.stdout.buffer.flush()
            else:
                _write_whole(given["output"], file.chunks)
        count = labelled(project, given["labels"]).count()
        self.report(f"Posts with labels ({given['labels']}): {count:,}. This format cannot hold {file.lacks}.")


def _write_whole(path: Path, chunks: Iterable[bytes]) -> None:
    """Give the file its name only when it is complete, so that half an export never passes for one."""
    in_place = path.exists() and not path.is_file()  # a pipe or a device
    path = path if in_place else path.resolve()
    draft = path if in_place else path.with_name(f"{path.name}.part")
    try:
        with draft.open("wb") as file:
            file.writelines(chunks)
        if not in_place:
            draft.replace(path)
    finally:
        if not in_place:
            draft.unlink(missing_ok=True)
