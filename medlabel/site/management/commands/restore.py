from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand
from annotate.models import Post, Project
from medlabel.site.backup.restore import restore_backup


class Command(UserCommand):
    help = "Load a backup into an empty database, SQLite or PostgreSQL."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        restore_backup(file)
        self.report(f"Restored. Projects: {Project.objects.count():,}. Posts: {Post.objects.count():,}.")
