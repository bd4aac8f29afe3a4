from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotate.commands import UserCommand
from medlabel.site.backup.write import write_backup


class Command(UserCommand):
    help = "Write every project and account to one file. People can keep working meanwhile."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        write_backup(file)
        self.report(f"Wrote {file}. It holds the posts' text, unencrypted: keep it private.")
