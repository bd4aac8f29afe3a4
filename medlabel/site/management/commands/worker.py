import logging
from argparse import ArgumentParser
from contextlib import suppress
from typing import Any

from annotate.commands import UserCommand
from annotate.jobs.kinds import Queue
from medlabel.site.serving.supervisor import Supervisor


class Command(UserCommand):
    help = "Do background jobs. Start as many as you like, on any machines that reach the database and the broker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        names = [queue.value for queue in Queue]
        parser.add_argument("--queues", nargs="+", choices=names, default=names, help="default: all")

    def handle(self, *args: Any, queues: list[str], **options: Any) -> None:
        logging.getLogger("annotate.jobs").setLevel(logging.INFO)
        self.report(f"Waiting for jobs: {', '.join(queues)}. Ctrl-C stops.")
        with suppress(KeyboardInterrupt):
            Supervisor.of(dict.fromkeys(queues)).run()
