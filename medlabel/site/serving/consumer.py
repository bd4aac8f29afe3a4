"""One Celery worker for one queue, as the supervisor starts it: `python -m medlabel.site.serving.consumer QUEUE`."""

import logging
import os
import sys
import threading
from importlib import import_module
from typing import Any

from annotate.jobs.kinds import Queue
from medlabel.site.cli import set_up
from medlabel.text.drug_package import drug_list

NICENESS = 10
# Ten polls a second cost a worker 1.5% of a core. Somebody is waiting for an import, so its queue has more.
POLL_SECONDS, FILES_POLL_SECONDS = 0.5, 0.2


def exit_with_parent() -> None:
    """Wait on a pipe that only the parent holds. It closes however the parent ends, SIGKILL included."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(1)


def tune_sqlite_broker(app: Any, queue: str) -> None:
    """kombu keeps delivered messages for ever, and polls once a second: SQLAlchemy refuses its option for that."""
    with app.connection() as broker:
        if broker.transport.driver_type == "sql":
            type(broker.transport).polling_interval = FILES_POLL_SECONDS if queue == Queue.FILES else POLL_SECONDS
            channel = broker.default_channel
            channel.session.query(channel.message_cls).filter_by(visible=False).delete()
            channel.session.commit()


def main(queue: str) -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    if queue != Queue.FILES:  # somebody is waiting for an import; the rest gives way to labelling
        os.nice(NICENESS)
    os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would load every page's code

    from celery.signals import setup_logging

    from medlabel.site.celery import app

    setup_logging.connect(lambda **_: None, weak=False)  # keeps our formatter, which logs no post text
    logging.getLogger("annotate.jobs").setLevel(logging.INFO)
    tune_sqlite_broker(app, queue)
    if queue == Queue.FILES:  # it stands ready, so the first import need not wait for its code
        set_up()
        import_module("annotate.imports.pipeline")
        import_module("chardet")
        drug_list()  # masking needs it, and making it in a new data folder takes as long as 5,000 posts
    # The solo pool, because prefork crashes on macOS and would double the memory.
    alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(pool="solo", concurrency=1, queues=[queue], quiet=True, **alone).start()


if __name__ == "__main__":
    main(sys.argv[1])
