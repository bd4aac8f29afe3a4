import logging
import threading
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.db import connection

from annotate.commands import UserCommand
from annotate.jobs.kinds import Queue
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.site.accounts.links import first_account_link
from medlabel.site.serving.supervisor import Supervisor, start_module
from medlabel.site.serving.web import DEFAULT_PORT, address, listen


class Command(UserCommand):
    help = "Start the web server and its workers. Ctrl-C stops them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s")
        parser.add_argument("--demo", action="store_true", help="add a project of model-written posts")
        parser.add_argument("--no-worker", action="store_true", help="leave the jobs to `medlabel worker`")

    def handle(self, *args: Any, host: str, port: int, demo: bool, no_worker: bool, **options: Any) -> None:
        logging.getLogger("annotate.jobs").setLevel(logging.INFO)
        server = listen(host, port)
        # In a process of its own, whose memory returns.
        if demo and not Project.objects.filter(is_demo=True).exists() and start_module("medlabel", "demo").wait():
            raise UserError("The demo could not be made.")
        self.greet(host)
        connection.close()
        supervisor = Supervisor.of(Queue)
        supervising = threading.Thread(target=supervisor.run, daemon=True)
        try:
            if not no_worker:
                supervising.start()
            server.run()  # returns on Ctrl-C, once the requests in hand are answered
        finally:
            supervisor.stopping.set()
            if supervising.is_alive():
                supervising.join()

    def greet(self, host: str) -> None:
        site = address()
        self.stdout.write(f"medlabel is running at {site}/ with its data in {settings.HOME}. Ctrl-C stops it.")
        if link := first_account_link():
            self.stdout.write(f"Create the first account with this one-time link:\n\n    {site}{link}\n")
        if host not in settings.LOOPBACK and not settings.HTTPS:
            self.report("Other machines can connect, without encryption. For a team, put an HTTPS proxy in front.")
        self.stdout.flush()
