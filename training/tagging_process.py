"""The web server tags, reads and codes in a child process, which exits when idle.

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

from medlabel.errors import Conflict, UserError

IDLE_SECONDS = 120


class TaggingProcess:
    def __init__(self) -> None:
        self.apart = False  # the web server sets it. A command or a worker does the work itself.
        self._turn = threading.Lock()
        self._pipe: Connection | None = None

    def call(self, function: str, project_id: int, items: list, patience: float | None = None, **options: bool) -> list:
        """Call the function of that dotted path with the project, the items and the options.

        The child serves one call at a time, and `patience` is how many seconds this one may wait for its turn.
        """
        if not self._turn.acquire(timeout=-1 if patience is None else patience):
            raise Conflict("The models are busy. Try again in a moment.")
        try:
            found = (self._ask if self.apart else answer)(function, project_id, items, options)
        except (EOFError, ConnectionError):  # it has exited since the last call
            self._pipe = None
            found = self._ask(function, project_id, items, options)
        finally:
            self._turn.release()
        if isinstance(found, UserError):
            raise found
        return found

    def _ask(self, function: str, project_id: int, items: list, options: dict[str, bool]) -> list | UserError:
        if self._pipe is None:
            context = multiprocessing.get_context("spawn")  # a fork would inherit the server's threads and sockets
            self._pipe, theirs = context.Pipe()
            context.Process(target=_serve, args=[theirs], daemon=True).start()
            theirs.close()
        self._pipe.send((function, project_id, items, options))
        return self._pipe.recv()


def answer(function: str, project_id: int, items: list, options: dict[str, bool]) -> list | UserError:
    from annotate.models import Project  # only once Django is set up in the child

    try:
        return list(import_string(function)(Project.objects.get(pk=project_id), items, **options))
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
