from argparse import ArgumentParser
from typing import Any

from django.db import transaction

from annotate.commands import UserCommand, find_or_create_project, find_project
from annotate.projects.classes import KEY_ADVICE, add_class, change_class, delete_class, listed_classes
from medlabel.errors import UserError

DETAILS = ("name", "definition", "key", "colour")


class Command(UserCommand):
    help = "List a project's classes, or add one of its own."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--add", nargs=2, metavar=("CODE", "NAME"), help="such as: WD Withdrawal")
        action.add_argument("--change", metavar="CODE", help="give it another name, definition, key or colour")
        action.add_argument("--off", metavar="CODE", help="switch a class off, which keeps its labels")
        action.add_argument("--on", metavar="CODE")
        action.add_argument("--delete", metavar="CODE", help="delete one of the project's own that has no labels")
        parser.add_argument("--name", help="its new name")
        parser.add_argument("--definition", help="what annotators are to mark")
        parser.add_argument("--key", help=f"its key in the editor: {KEY_ADVICE}")
        parser.add_argument("--colour", help="such as '#2a9d8f'")
        parser.add_argument("--json", action="store_true")

    def handle(self, *args: Any, **given: Any) -> None:
        details = {name: given[name] for name in DETAILS if given[name] is not None}
        if "name" in details and not given["change"]:
            raise UserError("--name goes with --change.")
        if details and not (given["add"] or given["change"]):
            raise UserError(f"--{next(iter(details))} goes with --add or --change.")
        with transaction.atomic():  # a refused class makes no project
            project = (find_or_create_project if given["add"] else find_project)(given["project"])
            if given["add"]:
                add_class(project, *given["add"], **details)
            elif given["change"]:
                change_class(project, given["change"], **details)
            elif given["on"] or given["off"]:
                change_class(project, given["on"] or given["off"], active=bool(given["on"]))
            elif given["delete"]:
                delete_class(project, given["delete"])
        if given["json"]:
            self.print_json(listed_classes(project))
            return
        for each in listed_classes(project):
            self.stdout.write(f"{each['code']:<13}{each['key']:<3}{each['name']}{'' if each['active'] else ' (off)'}")
