from argparse import ArgumentParser
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.imports.posts.columns import drop_columns, stored_columns
from medlabel.wording import plural


class Command(UserCommand):
    help = "List the other columns that are stored with a project's posts, or erase some of them for good."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", metavar="P")
        parser.add_argument("--drop", nargs="+", action="extend", default=[], metavar="COLUMN")
        parser.add_argument("--json", action="store_true", help="print the number of posts, by column")

    def handle(self, *args: Any, **options: Any) -> None:
        project, drop = find_project(options["project"]), options["drop"]
        counts = drop_columns(project, drop) if drop else stored_columns(project)
        if options["json"]:
            self.print_json(counts)
            return
        lines = [f"{'Dropped ' * bool(drop)}{name}: {plural(count, 'post')}" for name, count in counts.items()]
        self.stdout.write("\n".join(lines) or "No other columns are stored.")
