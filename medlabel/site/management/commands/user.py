from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotate.commands import UserCommand, find_or_create_project
from annotate.models import Role
from medlabel.errors import UserError
from medlabel.site.accounts.links import password_link
from medlabel.site.accounts.members import account_named, add_member
from medlabel.site.accounts.tokens import make_token
from medlabel.site.serving.web import address


class Command(UserCommand):
    help = "Make an account, give it a role in a project, and print an API token or a link that sets its password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        roles = [role.name.lower() for role in Role]
        parser.add_argument("name")
        parser.add_argument("--project")
        parser.add_argument("--role", type=str.lower, choices=roles, help="default: as it is, or annotator")
        parser.add_argument("--token", action="store_true", help="print a new API token")
        parser.add_argument("--link", action="store_true", help="print a one-time link that sets the password")

    @transaction.atomic
    def handle(self, *args: Any, name: str, project: str | None, role: str | None, **options: Any) -> None:
        if not project and (role or not User.objects.filter(username__iexact=name).exists()):
            raise UserError(f"Say which project “{name}” is to join, with --project.")
        user = account_named(name)
        if project:
            member = add_member(find_or_create_project(project), user, Role[role.upper()] if role else None)
            self.report(f"{member.name} is {Role(member.role).label.lower()} in {member.project.name}.")
        if options["token"]:
            self.stdout.write(make_token(user, "From the command line")[1])
        if options["link"]:
            self.stdout.write(address() + password_link(user))
