"""The one round of self-training. The paper's method and the default one are settings of it."""

import copy
import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

import numpy as np

from annotate.text.dictionary import Dictionaries
from annotate.text.spans import from_rows
from training.engine import model_file, sentences
from training.engine.corpus import encode
from training.engine.crf import Crf, load_crf
from training.engine.learning import examples_of, train_base, train_crf
from training.engine.metrics import score
from training.engine.rounds import Data, Flagged, Report, Settings, State, Term
from training.engine.tagged_pool import TaggedPool
from training.engine.tagger import Example, Progress, Tagger, silent, stage
from training.engine.terms import learn_terms, with_contexts
from training.engine.workspace import Workspace

_TERMS_A_ROUND = 200
_SENTENCES_A_ROUND = 25


@dataclass
class _Record:
    """What a run remembers, as JSON holds it. It points into the pool and holds no sentence's text."""

    round: int = 0
    best_round: int = 0
    scores: list[float | None] = field(default_factory=list)  # on validation, from round 0
    moved: list[list] = field(default_factory=list)  # key, start, end and spans within the sentence
    flagged: list[list[int]] = field(default_factory=list)  # key and start
    learnt: dict[str, str] = field(default_factory=dict)
    offered_terms: list[str] = field(default_factory=list)
    offered_sentences: list[list[int]] = field(default_factory=list)


def run(
    data: Data, settings: Settings, workspace: Workspace, progress: Progress = silent, teacher: Tagger | None = None
) -> tuple[State, list[Report]]:
    """Run all the rounds in this process."""
    state, reports, most = State(), list[Report](), settings.rounds if data.validation else settings.fixed_rounds
    while not (reports and reports[-1].stop):
        own = stage(progress, len(reports) / most, (len(reports) + 1) / most)
        state, report = run_round(data, settings, state, workspace, own, teacher)
        reports.append(report)
    return state, reports


def run_round(
    data: Data,
    settings: Settings,
    state: State,
    workspace: Workspace,
    progress: Progress = silent,
    teacher: Tagger | None = None,
) -> tuple[State, Report]:
    """Run the round that follows `state`. The same arguments always give the same state."""
    started, record = time.perf_counter(), _Record(**copy.deepcopy(dict(state.record)))
    if state.model:
        model, best = load_crf(model_file.part(state.model, "tagger")), state.best
    else:
        model = train_base(data, settings, stage(progress, 0, 0.3))
        best, record.scores = model_file.pack(model), [_validate(model, data)]
    record.round += 1
    corpus = workspace.pool(data.pool)
    progress(0.4)
    tagging = time.perf_counter()
    pool = TaggedPool(corpus, np.array(sorted(data.pool), dtype=np.int64), model.labels, *model.decode(corpus))
    tagging = time.perf_counter() - tagging

    moved, learnt = len(record.moved), set(record.learnt)
    terms, flagged = _learn_from(pool, data, settings, record)
    if settings.moved_sentences or settings.use_learnt_terms:
        examples = [*examples_of(data), *_moved_examples(data, record, model.classes)]
        model = train_crf(examples, _dictionaries(data, settings, record), settings, stage(progress, 0.5, 1))

    packed, f1 = model_file.pack(model), _validate(model, data)
    if f1 is None or f1 > (record.scores[record.best_round] or 0):
        best, record.best_round = packed, record.round
    record.scores.append(f1)
    stalled = settings.patience is not None and record.round - record.best_round >= settings.patience
    report = Report(
        round=record.round,
        seconds=time.perf_counter() - started,
        tagging_seconds=tagging,
        validation_f1=f1,
        base_f1=record.scores[0],
        sentences_added=len(record.moved) - moved,
        terms_learnt=len(record.learnt.keys() - learnt),
        terms=terms,
        flagged=flagged,
        stop=stalled or record.round >= (settings.rounds if data.validation else settings.fixed_rounds),
        best_round=record.best_round,
    )
    return State(asdict(record), packed, best), report


def _learn_from(
    pool: TaggedPool, data: Data, settings: Settings, record: _Record
) -> tuple[tuple[Term, ...], tuple[Flagged, ...]]:
    """Steps 2 to 5. Note what was learnt and moved in the record, and return what goes to review."""
    rejected = {term for term, _ in data.rejected}
    terms = [term for term in learn_terms(pool, data.dictionaries, settings) if term.term not in rejected]
    record.learnt = {term.term: term.label for term in terms} | record.learnt
    record.learnt = {term: label for term, label in record.learnt.items() if term not in rejected}
    known = {*data.waiting, *data.approved}
    terms = [
        term
        for term in terms
        if term.count > 1 and (term.term, term.label) not in known and term.term not in record.offered_terms
    ][:_TERMS_A_ROUND]
    record.offered_terms += [term.term for term in terms]

    clashes = sentences.find_clashes(pool, [*record.learnt.items(), *known])
    free = ~pool.holding([*record.moved, *data.settled])
    if settings.moved_sentences:
        earlier, right = pool.holding(record.flagged), free & ~clashes.flagged
        for among in (sentences.confident(pool) & ~earlier, earlier):
            chosen = sentences.most_probable(pool, among & right, settings.moved_sentences)
            for sentence, (key, start, end) in zip(chosen, pool.sentence_places(chosen), strict=True):
                spans = [[span.start - start, span.end - start, span.label] for span in pool.spans(sentence)]
                record.moved.append([key, start, end, spans])
        record.flagged = [
            [key, start] for key, start, _ in pool.sentence_places(np.flatnonzero(earlier | clashes.flagged))
        ]
    flagged = sentences.flag(pool, clashes, free & ~pool.holding(record.offered_sentences), _SENTENCES_A_ROUND)
    record.offered_sentences += [[sentence.place.key, sentence.place.start] for sentence in flagged]
    return with_contexts(pool, terms), tuple(flagged)


def _moved_examples(data: Data, record: _Record, covers: frozenset[str]) -> Iterable[Example]:
    for key, start, end, spans in record.moved:
        if key in data.pool:  # it may have been labelled or erased since
            yield Example(data.pool[key][start:end], tuple(from_rows(spans)), covers)


def _dictionaries(data: Data, settings: Settings, record: _Record) -> Dictionaries:
    terms = dict(data.dictionaries.terms)
    for label in sorted(set(record.learnt.values())) if settings.use_learnt_terms else ():
        terms[label] = terms.get(label, frozenset()) | {term for term, own in record.learnt.items() if own == label}
    return replace(data.dictionaries, terms=terms)


def _validate(model: Crf, data: Data) -> float | None:
    if not data.validation:
        return None
    posts = [replace(post, covers=post.covers & model.classes) for post in data.validation]
    readings = model.read_corpus(encode([post.text for post in posts]))
    return score(posts, [reading.spans for reading in readings]).micro().f1
