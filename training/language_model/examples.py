"""Choosing the gold posts that the prompt shows as examples."""

from django.db.models import QuerySet
from django.db.models.functions import Length

from annotate.blind import still_blind
from annotate.models import Post, Project
from medlabel.learning.language_model.prompt import Prompt
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.text.digest import digest

EXAMPLES = 4
EXAMPLE_CHARACTERS = 800
_CHOICES = 100  # with gold statements, and as many with gold spans


def prompt_for(project: Project) -> Prompt:
    """The examples are labelled for as much as can be, and show as many kinds and classes as can be."""
    classes = [project.span_classes[code] for code in project.classes] if project.labels_spans else []
    bare, choices = Prompt(classes), _choices(project, with_spans=bool(classes))
    examples: list[ReaderExample] = []
    shown: set[str] = set()

    def worth(example: ReaderExample) -> tuple[bool, int, int, int]:
        kinds, labels = _shows(example)
        return example.statements is not None, -len(bare.unlabelled(example)), len(kinds - shown), len(labels - shown)

    while choices and len(examples) < EXAMPLES:
        examples.append(choices.pop(max(choices.values(), key=worth).passage.text))
        shown.update(*_shows(examples[-1]))
    return Prompt(classes, project.guidelines, examples)


def shows_audit_post(project: Project, prompt: Prompt) -> bool:
    """A sample can be drawn while a job runs."""
    return _audited(project).filter(digest__in=[digest(each.passage.text) for each in prompt.examples]).exists()


def _choices(project: Project, with_spans: bool) -> dict[str, ReaderExample]:
    """Return short gold posts by their text. Held-out, audit and blind posts must stay unseen."""
    gold = Post.objects.gold().filter(project=project, held_out=False, secondhand="").exclude(still_blind(project.pk))
    short = gold.exclude(digest__in=_audited(project).values("digest")).alias(length=Length("text"))
    short = short.filter(length__lte=EXAMPLE_CHARACTERS).order_by("digest", "pk")
    marked = short.filter(gold_statements__isnull=True)[: _CHOICES if with_spans else 0]
    return {
        post.text: ReaderExample(Passage(post.text, post.drug, gold=post.gold_span_layer), post.gold_statements)
        for post in [*marked, *short.filter(gold_statements__isnull=False)[:_CHOICES]]
        if not _needs_parent(post)
    }


def _audited(project: Project) -> QuerySet[Post]:
    return Post.objects.filter(project=project, listings__isnull=False)


def _needs_parent(post: Post) -> bool:
    """The parent is not sent, so its drug in an answer would teach the model to make drugs up."""
    return bool(post.parent and not post.drug) and any(s.drug and not s.drug_end for s in post.gold_statements or ())


def _shows(example: ReaderExample) -> tuple[set[str], set[str]]:
    spans = example.passage.gold.spans if example.passage.gold else ()
    return {each.kind for each in example.statements or ()} or {"none"}, {span.label for span in spans}
