from argparse import ArgumentParser
from typing import Any

from annotate.commands import UserCommand, find_project
from annotate.concepts.phrases import unsure_phrases
from annotate.models import Project
from medlabel.errors import UserError
from medlabel.text.classes import parse_label
from medlabel.wording import percent
from training.review.decisions import decide_sentences, decide_terms, find_terms
from training.review.models import Decision, Outcome
from training.review.queue import sentences_in, terms_in
from training.review.serializers import sentences_as_json, terms_as_json

ON_TERMS = {"approve": Decision.APPROVED, "reject": Decision.REJECTED, "undo": Decision.WAITING}
ON_SENTENCES = {"accept": Outcome.ACCEPTED, "dismiss": Outcome.DISMISSED, "reopen": Outcome.WAITING}


class Command(UserCommand):
    help = "Show what waits for review, or decide on it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        decision = parser.add_mutually_exclusive_group()
        for name in ON_TERMS:
            decision.add_argument(f"--{name}", nargs="+", action="extend", metavar="TERM")
        for name in ON_SENTENCES:
            decision.add_argument(f"--{name}", nargs="+", action="extend", metavar="SENTENCE_ID", type=int)
        parser.add_argument("--label", help="with --approve: the class to move the terms to")
        parser.add_argument("--json", action="store_true", help="print what waits, after any decision")

    def handle(self, project: str, label: str | None, json: bool, **options: Any) -> None:
        if label and not options["approve"]:
            raise UserError("--label goes with --approve: it names the class to move the terms to.")
        found = find_project(project)
        decided = _decide(found, parse_label(label, found.span_classes.values()) if label else "", options)
        if json:
            self.print_json(_waiting(found))
        else:
            self.stdout.write("\n".join(decided or _lines(_waiting(found))))


def _decide(project: Project, label: str, options: dict[str, Any]) -> list[str]:
    for name, status in ON_TERMS.items():
        if options[name]:
            ids = find_terms(project, options[name], one_class=status == Decision.APPROVED and not label)
            terms = decide_terms(project, ids, status, label)
            return [f"{term.status}\t{term.approved_label or term.label}\t{term.term}" for term in terms]
    for name, outcome in ON_SENTENCES.items():
        if options[name]:
            return [f"{outcome}\tsentence {done.pk}" for done in decide_sentences(project, options[name], outcome)]
    return []


def _waiting(project: Project) -> dict[str, Any]:
    return {
        "terms": terms_as_json(project, terms_in(project)),
        "sentences": sentences_as_json(sentences_in(project)),
        "phrases": list(unsure_phrases(project).values("id", "phrase", "posts", "guess", "confidence")),
    }


def _lines(waiting: dict[str, Any]) -> list[str]:
    lines = [f"{len(waiting['terms'])} terms and {len(waiting['sentences'])} sentences wait."]
    for term in waiting["terms"]:
        learnt = (
            term["count"] and f"{term['count']} uses, {percent(term['share'])}, at least {percent(term['lower_bound'])}"
        )
        lines.append(f"{term['label']}\t{term['term']}\t{learnt or 'proposed by ' + term['proposed_by']}")
    return lines + [f"{s['id']}\t{' '.join(s['text'].split())}\t{s['why']}" for s in waiting["sentences"]]
