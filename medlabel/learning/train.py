"""Training a whole model in one process, from the same steps as a run of the site."""

import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from medlabel.errors import UserError
from medlabel.formats import masking
from medlabel.formats.records import Record
from medlabel.learning import model_file
from medlabel.learning.filter import choices as filters
from medlabel.learning.filter.examples import FilterExample, reports_side_effect
from medlabel.learning.filter.filters import train_filter
from medlabel.learning.model import Model, as_records, load_tagger, passages_of
from medlabel.learning.posts import labels_of
from medlabel.learning.reader.examples import Passage, ReaderExample
from medlabel.learning.reader.train import train_reader
from medlabel.learning.selftraining import rounds
from medlabel.learning.selftraining.options import Options
from medlabel.learning.selftraining.pool_sample import pool_sample
from medlabel.learning.selftraining.settings import ENOUGH_GOLD, Data, split_for_tuning
from medlabel.learning.selftraining.train import Workspace, train_network
from medlabel.learning.tagger import DictionaryTagger, Tagger
from medlabel.progress import Progress, progress_bar, stage
from medlabel.text.classes import CLASSES, LABELS, MAX_CLASSES, OUTSIDE, OWN_CODE, SpanClass, parse_label
from medlabel.text.dictionary import Dictionaries, normalise
from medlabel.text.gold import Example, Labelled
from medlabel.text.starter import starter_dictionaries


def train(
    posts: Iterable[Record | str],
    *,
    classes: Iterable[SpanClass] = (),
    terms: Mapping[str, Iterable[str]] | None = None,
    method: str = "default",
    rounds: int | None = None,
    tagger: str = "crf",
    teacher: str = "",
    encoder: str = "",
    seeds: int = 1,
    filter: str = "",
    reader: str = "",
    mask: bool = True,
    progress: bool | None = None,
) -> Model:
    """Learn from the labelled posts, and self-train on the others.

    `classes` names and defines your own classes, and `terms` adds to the starter dictionaries, by class. A model's
    file lists words from its posts, so their identifiers are masked first. The rest is as for `medlabel train`.
    """
    options = Options(method, rounds, tagger, teacher, encoder, seeds, filter, reader)
    records = [replace(p, text=masking.mask(p.text, Counter())) if mask else p for p in as_records(posts)]
    # A model's labels are no gold.
    records = [replace(p, spans=None, statements=None, side_effect=None) if p.by_model else p for p in records]
    gold, classes = labels_of(records), list(classes)
    if wrong := [entry for entry in classes if not isinstance(entry, SpanClass)]:
        raise UserError(f'{wrong[0]!r} does not describe a class. Give [medlabel.SpanClass("WD", "Withdrawal")].')
    used = (SpanClass(span.label, span.label) for own in gold if own for span in own.spans)
    known = {entry.code: entry for entry in (*used, *classes, *CLASSES)}
    dictionaries = _with_terms(terms or {}, list(known.values()))
    _refuse_too_many({*known, *dictionaries.labels})
    data = _span_data(records, gold, dictionaries)
    stated = any(own and own.statements is not None for own in gold) or any(post.checks for post in records)
    has_spans = any(post.spans for post in data.untuned().gold)
    parts, notices = dict[str, model_file.Files](), list[str]()
    with progress_bar("Training", progress) as shown:
        found = train_filter(
            options.filter or filters.DEFAULT,
            _filter_examples(records, gold, dictionaries),
            Dictionaries({label: dictionaries.terms[label] for label in LABELS}),
            encoder=options.encoder,
            progress=stage(shown, 0, 0.1),
        )
        if found:
            parts["filter"], notices = found.files(), [found.note]
        elif options.filter:
            raise UserError(filters.TOO_FEW)
        if not (has_spans or stated or found) or (options.network and not has_spans):
            raise UserError(
                "These posts have no labels to train on. Give some with spans, statements, checks or a side_effect "
                "column, or use the starter, medlabel.load(), which needs none."
            )
        middle = 0.1 if not has_spans else 0.6 if stated or options.reader else 1
        spans = _train_tagger(data, options, stage(shown, 0.1, middle), notices) if has_spans else None
        if stated or options.reader:
            examples, pool = _reader_data(records, gold)
            own = train_reader(
                examples, pool, options.reader or "default", dictionaries, progress=stage(shown, middle, 1)
            )
            parts["reader"], notices = own.files(), [*notices, *own.notices]
        shown(1)
    for notice in dict.fromkeys(notice for notice in notices if notice):
        warnings.warn(notice, stacklevel=2)
    return Model(model_file.pack(spans or DictionaryTagger(dictionaries), parts, classes))


def _refuse_too_many(codes: Collection[str]) -> None:
    if len(codes) > MAX_CLASSES:
        raise UserError(
            f"With the {len(CLASSES)} starter classes these labels and terms have {len(codes):,}, and a model can have "
            f"{MAX_CLASSES}. Map some to others, as in medlabel.read(FILE, classes={{'ADR': 'SD'}})."
        )


def _with_terms(terms: Mapping[str, Iterable[str]], classes: Sequence[SpanClass]) -> Dictionaries:
    """A key is a class's code or name, or else the code of a class that only its terms tag."""
    if not isinstance(terms, Mapping):
        raise UserError('Give terms by their class, such as {"SD": ["brain zaps"]}.')
    starter = starter_dictionaries()
    lists = dict(starter.terms)
    for typed, own in terms.items():
        is_code = typed != OUTSIDE and OWN_CODE.fullmatch(typed)
        label = parse_label(typed, [*classes, SpanClass(typed, typed)] if is_code else classes)
        added = map(normalise, [own] if isinstance(own, str) else own)
        lists[label] = lists.get(label, frozenset()).union(added) - {""}
    return replace(starter, terms=lists)


def _span_data(posts: Sequence[Record], gold: Sequence[Labelled | None], dictionaries: Dictionaries) -> Data:
    """Equal texts train once."""
    examples: dict[str, Example] = {}
    for post, own in zip(posts, gold, strict=True):
        if own and own.covers:
            examples.setdefault(post.text, Example(post.text, tuple(own.spans), frozenset(own.covers)))
    pool = dict(enumerate(dict.fromkeys(post.text for post in posts if post.text not in examples)))
    labelled = list(examples.values())
    training, validation = split_for_tuning(labelled) if len(labelled) >= ENOUGH_GOLD else (labelled, [])
    return Data(training, pool_sample(pool), dictionaries, validation)


def _train_tagger(data: Data, options: Options, progress: Progress, notices: list[str]) -> Tagger:
    if options.tagger != "crf":
        return train_network(options, data, progress)
    teacher = train_network(options, data, stage(progress, 0, 0.8)) if options.teacher else None
    with TemporaryDirectory() as cache:  # each round's teacher reads the last round's posts again
        own = stage(progress, 0.8 * bool(teacher), 1)
        state, results = rounds.run(data, options.settings(), Workspace(Path(cache)), own, teacher)
    notices += [note for result in results for note in result.notes]
    return load_tagger(state.best)


def _filter_examples(
    posts: Sequence[Record], gold: Sequence[Labelled | None], dictionaries: Dictionaries
) -> list[FilterExample]:
    answers = (
        reports_side_effect(post.text, own, dictionaries) if own and post.side_effect is None else post.side_effect
        for post, own in zip(posts, gold, strict=True)
    )
    return [FilterExample(post.text, answer) for post, answer in zip(posts, answers, strict=True) if answer is not None]


def _reader_data(posts: Sequence[Record], gold: Sequence[Labelled | None]) -> tuple[list[ReaderExample], list[Passage]]:
    """Return what the reader learns from, and what it self-trains on."""
    examples, pool = [], []
    for post, passage, own in zip(posts, passages_of(posts), gold, strict=True):
        marked = replace(passage, gold=own) if own and own.covers else passage
        if own and own.statements is not None:  # they say all that the post says, so checks add nothing
            examples.append(ReaderExample(marked, own.statements))
        elif own or post.checks:
            examples.append(ReaderExample(marked, None, [signed.check for signed in post.checks]))
        elif not post.secondhand:
            pool.append(passage)
    taught = {each.passage.text for each in examples}  # on a copy, it could learn again what a person rejected
    return examples, [passage for passage in pool if passage.text not in taught]
