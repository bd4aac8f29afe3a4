from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.formats import jsonl
from medlabel.formats.options import ReadOptions
from medlabel.formats.posts import read_posts
from medlabel.formats.sources import from_paths
from medlabel.learning.model import Model
from training.suggestions.tag import tag_in_project, tag_with


class Command(UserCommand):
    help = "Tag a file's posts and print them as JSONL. Nothing is stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="a project, whose current model tags, or a downloaded model file")
        parser.add_argument("file", type=Path, help="posts, in any format that import reads")
        parser.add_argument("--no-filter", action="store_true", help="leave out side_effect")

    def handle(self, project: str, file: Path, no_filter: bool, **options: Any) -> None:
        posts = read_posts(from_paths([file]), ReadOptions(mask=False), text_only=True)
        if Path(project).is_file() and not Project.objects.filter(slug=project).exists():
            tagged = tag_with(Model(Path(project).read_bytes()), posts, filtering=not no_filter)
        elif project.endswith(".medlabel"):
            raise UserError(f"There is no model file {project}.")
        else:
            tagged = tag_in_project(find_project(project), posts, filtering=not no_filter)
        for post in tagged:
            self.stdout.write(jsonl.line(post).decode())
