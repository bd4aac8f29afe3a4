import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.formats import jsonl
from medlabel.formats.options import FORMATS, ReadOptions, pairs
from medlabel.formats.posts import read_posts
from medlabel.formats.records import Record
from medlabel.formats.sources import from_paths
from medlabel.learning.model import load
from training.suggestions.project_model import tag_in_project


class Command(UserCommand):
    help = "Tag a file's posts and print them as JSONL. Nothing is stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="a project, whose model and reader tag, or a downloaded model file")
        parser.add_argument("file", type=Path, help="posts, in any format that import reads")
        parser.add_argument("--no-filter", action="store_true", help="leave out side_effect")
        parser.add_argument("--no-statements", action="store_true", help="leave out statements, which is far quicker")
        parser.add_argument("--format", default="", help=f"{', '.join(FORMATS)}; guessed if left out")
        parser.add_argument("--encoding", default="", help="such as cp1252; guessed if left out")
        parser.add_argument("--sheet", default="", help="of a workbook, by name or number")
        parser.add_argument("--header-row", type=int, default=0, metavar="N")
        parser.add_argument("--column", action="append", default=[], metavar="text=Review", help="as for import")

    def handle(self, project: str, file: Path, no_filter: bool, no_statements: bool, **given: Any) -> None:
        layout = {name: given[name] for name in ("format", "encoding", "sheet", "header_row")}
        options = ReadOptions(mask=False, columns=pairs(given["column"], "text=Review"), **layout)
        tag = _tagger(project)
        posts = read_posts(from_paths([file]), options, text_only=True)
        for post in tag(posts, side_effect=not no_filter, statements=not no_statements, progress=sys.stderr.isatty()):
            self.stdout.write(jsonl.line(replace(post, statements=None) if no_statements else post).decode())


def _tagger(name: str) -> Callable[..., Iterator[Record]]:
    if Path(name).is_file() and not Project.objects.filter(slug=name).exists():
        return load(name).tag
    if name.endswith(".medlabel"):
        raise UserError(f"There is no model file {name}.")
    return partial(tag_in_project, find_project(name))
