"""Tagging texts that are not stored, for `medlabel tag` and the API alike."""

from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace

from annotate.models import Project
from medlabel.batches import text_batches
from medlabel.formats.records import Record
from medlabel.learning.model import Model
from training.concepts.coding import code_records
from training.readers.reading import current_dictionaries, newest_reader_id, open_reader
from training.registry.store import current_model
from training.suggestions.project_model import loaded, withdrawn_terms, without_terms


def tag_in_project(
    project: Project, posts: Iterable[Record], side_effect: bool = True, statements: bool = True, progress: bool = False
) -> Iterator[Record]:
    """Tag with the model and the reader in use, and code with the project's vocabulary.

    Before any training, the dictionaries mark the spans and the starter reads the statements.
    """
    dictionaries, stored = current_dictionaries(project), current_model(project)
    model = copy(loaded(stored)) if stored else Model.untrained(dictionaries, project.span_classes.values())
    if statements:
        model.reader = open_reader(project, newest_reader_id(project)).loaded
    options = {"side_effect": side_effect, "statements": statements, "progress": progress}
    tagged = model.tag(posts, labels=project.classes, dictionaries=dictionaries, **options)
    withdrawn = withdrawn_terms(model, dictionaries)
    for batch in text_batches(tagged, lambda post: post.text):
        kept = [replace(post, spans=without_terms(post.text, post.spans, withdrawn)) for post in batch]
        yield from code_records(project, kept)
