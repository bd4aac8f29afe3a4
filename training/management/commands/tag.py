from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.formats import jsonl
from medlabel.formats.readers import read_posts
from medlabel.learning.model import Model
from medlabel.text.digest import digest, stand_in_id
from training.registry.tagging import tag_in_project, tag_with


class Command(UserCommand):
    help = "Tag a file's posts and print them as JSONL. Nothing is stored."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="a project, whose current model tags, or a downloaded model file")
        parser.add_argument("file", type=Path, help="posts, in any format that import reads")
        parser.add_argument("--no-filter", action="store_true", help="leave out side_effect")

    def handle(self, project: str, file: Path, no_filter: bool, **options: Any) -> None:
        # Where posts have no ids their order links them to the answers, so a post without words keeps its line.
        by_line = file.suffix.lower() == ".jsonl"
        rows = (post for post in read_posts([file]) if by_line or post.text.strip() or post.id or post.extra)
        posts = (post if post.id else replace(post, id=stand_in_id(digest(post.text))) for post in rows)
        if Path(project).is_file() and not Project.objects.filter(slug=project).exists():
            tagged = tag_with(Model(Path(project).read_bytes()), posts, filtering=not no_filter)
        elif project.endswith(".medlabel"):
            raise UserError(f"There is no model file {project}.")
        else:
            tagged = tag_in_project(find_project(project), posts, filtering=not no_filter)
        count = 0
        for count, post in enumerate(tagged, 1):  # noqa: B007
            self.stdout.write(jsonl.line(post).decode())
        if not count:
            raise UserError(f"{file} holds no posts.")
