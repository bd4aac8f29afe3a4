from argparse import ArgumentParser
from typing import Any

from annotate.commands import COMMAND_LINE, UserCommand, find_project
from annotate.jobs.work import run_here
from annotate.models import Project
from findings.drugs import decisions
from findings.drugs.api import DrugDecisionSerializer
from findings.drugs.listing import CountedDrug, drug_posts, listed_groups, with_spellings
from findings.mentions.jobs import FOLLOW
from medlabel.batches import batches
from medlabel.errors import UserError

_SPELLINGS_SHOWN = 8


class Command(UserCommand):
    help = "List what is counted as which drug; merge, split, exclude or group drugs."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--json", action="store_true")
        action = parser.add_mutually_exclusive_group()
        action.add_argument("--merge", nargs=2, metavar=("DRUG", "INTO"))
        action.add_argument("--split", metavar="SPELLING", help="count it as a drug of its own, or as --into")
        action.add_argument("--exclude", metavar="DRUG")
        action.add_argument(
            "--group", nargs="+", metavar=("TITLE", "DRUG"), help="a title alone takes a ready-made one"
        )
        action.add_argument("--ungroup", metavar="TITLE")
        action.add_argument("--undo", type=int, metavar="ID", help="a decision that --decisions lists")
        action.add_argument("--groups", action="store_true", help="list the project's groups and the ready-made ones")
        action.add_argument("--decisions", action="store_true", help="list past decisions")
        parser.add_argument("--into", default="", metavar="DRUG")
        parser.add_argument("--reason", default="", help="why the drug is excluded")

    def handle(self, *args: Any, **options: Any) -> None:
        project, by = find_project(options["project"]), COMMAND_LINE
        run_here(project, FOLLOW, report=self.report)
        if options["merge"]:
            made = decisions.merge_drug(project, options["merge"][0], options["merge"][1], by, None)
        elif options["split"] is not None:
            made = decisions.split_spelling(project, options["split"], options["into"], by, None)
        elif options["exclude"] is not None:
            made = decisions.exclude_drug(project, options["exclude"], options["reason"], by, None)
        elif options["group"]:
            made = decisions.save_group(project, options["group"][0], options["group"][1:], by, None)
        elif options["ungroup"] is not None:
            made = decisions.remove_group(project, options["ungroup"], by, None)
        elif options["undo"] is not None:
            undone = decisions.decisions_of(project).filter(pk=options["undo"]).first()
            if undone is None:
                raise UserError(f"There is no decision {options['undo']}. --decisions lists them.")
            made = decisions.undo_decision(undone, by)
        else:
            self._list(project, options)
            return
        self.stdout.write(f"Decision {made.pk}: you {decisions.described(made)}.")

    def _list(self, project: Project, options: dict[str, Any]) -> None:
        rows: list[tuple[Any, str]]
        if options["groups"]:
            rows = [(each, f"{each.title}: {', '.join(each.drugs)}") for each in listed_groups(project)]
        elif options["decisions"]:
            rows = [
                (DrugDecisionSerializer(each).data, f"{each.pk:>5}  {each.by} {decisions.described(each)}")
                for each in decisions.decisions_of(project)
            ]
        else:
            drugs = [each for batch in batches(drug_posts(project), 500) for each in with_spellings(project, batch)]
            rows = [(each, f"{each.posts:>7,}  {each.drug:<28}  {_spellings(each)}") for each in drugs]
        if options["json"]:
            self.print_json([row for row, _ in rows])
        else:
            self.stdout.write("\n".join(line for _, line in rows))


def _spellings(drug: CountedDrug) -> str:
    return ", ".join(each.written for each in drug.spellings[:_SPELLINGS_SHOWN] if each.how != "same")
