from argparse import ArgumentParser
from typing import Any

from annotate.commands import COMMAND_LINE, UserCommand, find_project
from annotate.jobs.work import run_here
from findings.exclusions.api import ExclusionSerializer
from findings.exclusions.decisions import exclude_posts, posts_with_key, undo_exclusion, undo_reason
from findings.exclusions.language import exclude_foreign_posts
from findings.mentions.jobs import LANGUAGES
from findings.scope.models import standing_exclusions
from medlabel.errors import UserError


class Command(UserCommand):
    help = "Leave posts out of the findings, or list those that are left out."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("ids", nargs="*", metavar="ID", help="a post's id in your file")
        parser.add_argument("--reason", default="")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--not-english", action="store_true", help="find and exclude posts in other languages")
        action.add_argument("--undo", action="store_true", help="count those posts again, or all with that reason")
        action.add_argument("--json", action="store_true", help="list the exclusions as JSON")

    def handle(self, *args: Any, **options: Any) -> None:
        project, reason = find_project(options["project"]), options["reason"]
        posts = [pk for key in options["ids"] for pk in posts_with_key(project, key)]
        standing = standing_exclusions(project.pk).select_related("post").order_by("pk")
        if options["undo"]:
            if not (posts or reason):
                raise UserError("Give the ids of the posts to count again, or --reason.")
            undone = [undo_exclusion(each, COMMAND_LINE) for each in standing.filter(post__in=posts)]
            count = sum(undone) if posts else undo_reason(project, reason, COMMAND_LINE, None)
            self.stdout.write(f"Posts counted again: {count:,}")
        elif options["not_english"]:
            if posts or reason:
                raise UserError("--not-english finds its own posts and gives its own reason.")
            run_here(project, LANGUAGES, report=self.report)
            self.stdout.write(f"Posts excluded: {exclude_foreign_posts(project, COMMAND_LINE):,}")
        elif posts:
            self.stdout.write(f"Posts excluded: {exclude_posts(project, posts, reason, COMMAND_LINE, None):,}")
        elif reason:
            raise UserError("Give the ids of the posts to exclude.")
        elif options["json"]:
            self.print_json(ExclusionSerializer(standing, many=True).data)
        else:
            self.stdout.write(
                "\n".join(f"{each.post.key}\t{each.reason}" for each in standing) or "No post is excluded."
            )
