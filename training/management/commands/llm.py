from argparse import ArgumentParser
from typing import Any

from annotate.commands import UserCommand, find_project
from training.language_model.start import read_now


class Command(UserCommand):
    help = "Have the site's language model read a project's posts, which teaches the local reader too."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        amount = parser.add_mutually_exclusive_group(required=True)
        amount.add_argument("--posts", type=int, metavar="N", help="send at most this many that it has not read")
        amount.add_argument("--all", action="store_true", help="send all that it has not read")
        parser.add_argument("--again", action="store_true", help="also send those whose reply could not be used")
        parser.add_argument("--json", action="store_true")

    def handle(self, project: str, posts: int | None, again: bool, json: bool, **options: Any) -> None:
        job = read_now(find_project(project), posts, again, self.report)
        account = job.result or {}
        if json:
            self.print_json(account)
            return
        lines = [
            f"{job.params['model']} read {account['read']:,} of {account['sent']:,} posts, and gave "
            f"{account['statements']:,} statements and {account['spans']:,} spans. Another {account['dropped']:,} "
            "were dropped, because they did not fit the schema or their words are not in the post."
            if account["sent"]
            else "No post was sent.",
            *(f"Posts for which {reason}: {count:,}" for reason, count in account["failures"].items()),
            account["comparison"]["verdict"],
        ]
        self.stdout.write("\n".join(lines))
