"""The `medlabel` command, which is also `python manage.py`. Django's own commands work too, but are not listed."""

import gc
import os
import signal
import sys
import textwrap

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class
from django.db import OperationalError

from medlabel import __version__
from medlabel.site.database import OWN_APPS, migrate

GC_THRESHOLD = 20_000  # at the default of 700, the collector takes a tenth of start-up and of bulk work
HELP = {"-h", "--help"}


def main() -> None:
    os.umask(0o077)  # posts are health data: whatever we write is private to its owner
    os.environ["DJANGO_SETTINGS_MODULE"] = "medlabel.site.settings"
    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(f"medlabel {__version__}")
        return
    try:
        set_up()
        run(arguments)
    except ImproperlyConfigured as error:
        sys.exit(str(error))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {str(error).splitlines()[0]}")
    except KeyboardInterrupt:
        sys.exit(130)


def set_up() -> None:
    gc.set_threshold(GC_THRESHOLD)
    django.setup()
    gc.freeze()  # the code stays to the end, so no collection need look at it, not even the one at exit


def run(arguments: list[str]) -> None:
    if not arguments or arguments[0] in HELP or arguments == ["help"]:
        print(overview())
        return
    app = get_commands().get(arguments[0])
    if app is None and arguments[0] != "help":
        sys.exit(f"There is no command “{arguments[0]}”. `medlabel --help` lists them.")
    if app in OWN_APPS and not HELP.intersection(arguments):
        from annotate.jobs.queue import end_dead_commands  # models load only after `django.setup`

        stop_on_signals()
        migrate()
        end_dead_commands()
    execute_from_command_line(["medlabel", *arguments])


def stop_on_signals() -> None:
    """Stop as on Ctrl-C when told to, or when the terminal closes, unless `nohup` has said otherwise."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, signal.default_int_handler)


def overview() -> str:
    lines = ["usage: medlabel COMMAND ...", ""]
    for name, app in sorted(get_commands().items()):
        if app in OWN_APPS:
            summary = load_command_class(app, name).help
            lines += textwrap.wrap(summary, 100, initial_indent=f"  {name:<12}", subsequent_indent=" " * 14)
    return "\n".join([*lines, "", "Start with `medlabel serve --demo`. `medlabel COMMAND --help` tells more."])
