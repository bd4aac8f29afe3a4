"""The API tags and codes in a child process, which exits when idle.

A loaded model and its libraries take hundreds of megabytes that the web process could never give back, and a job
would wait behind a run and put the texts in the database.
"""

import logging
import multiprocessing
import signal
import threading
from contextlib import suppress
from multiprocessing.connection import Connection

import django
from django.utils.module_loading import import_string

from medlabel.errors import UserError
from medlabel.formats.records import Record

IDLE_SECONDS = 120


class TaggingProcess:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._pipe: Connection | None = None

    def tag(self, project_id: int, posts: list[Record]) -> list[Record]:
        return self.call("training.suggestions.tag.tag_in_project", project_id, posts)

    def call(self, function: str, project_id: int, items: list) -> list:
        """Have the child call the function of that dotted path with the project and the items."""
        with self._turn:
            try:
                answer = self._ask(function, project_id, items)
            except (EOFError, OSError):  # it has exited since the last call
                self._pipe = None
                answer = self._ask(function, project_id, items)
        if isinstance(answer, UserError):
            raise answer
        return answer

    def _ask(self, function: str, project_id: int, items: list) -> list | UserError:
        if self._pipe is None:
            context = multiprocessing.get_context("spawn")  # a fork would inherit the server's threads and sockets
            self._pipe, theirs = context.Pipe()
            context.Process(target=_serve, args=[theirs], daemon=True).start()
            theirs.close()
        self._pipe.send((function, project_id, items))
        return self._pipe.recv()


def answer(function: str, project_id: int, items: list) -> list | UserError:
    from annotate.models import Project  # only once Django is set up in the child

    try:
        return list(import_string(function)(Project.objects.get(pk=project_id), items))
    except UserError as error:
        return error


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it quietly, with the server
    django.setup()
    try:
        with suppress(EOFError, BrokenPipeError):  # the server has gone
            while pipe.poll(IDLE_SECONDS):
                pipe.send(answer(*pipe.recv()))
    except Exception:  # multiprocessing would print the error's text, which may quote a post
        logging.getLogger(__name__).exception("The tagging process met an unexpected error.")


TAGGING_PROCESS = TaggingProcess()
