"""The one round of self-training. The paper's method and the default one are settings of it."""

import time
from dataclasses import dataclass, field, replace

import numpy as np
import orjson

from medlabel.learning import model_file
from medlabel.learning.crf.model import Crf, load_crf
from medlabel.learning.selftraining import sentences
from medlabel.learning.selftraining.settings import Data, Flagged, LearntTerm, RoundResult, RoundState, Settings
from medlabel.learning.selftraining.tagged_pool import TaggedPool
from medlabel.learning.selftraining.terms import learn_terms, with_contexts
from medlabel.learning.selftraining.train import Workspace, train, train_base
from medlabel.learning.tagger import Tagger
from medlabel.progress import Progress, silent, stage
from medlabel.statistics.scores import Scores, gain, score
from medlabel.text.gold import Example
from medlabel.text.spans import Span

_TERMS_A_ROUND = 200
_CLASHES_A_ROUND = 25
_GOLD_CHARACTERS, _MOST_GROWTH = 70_000, 2  # from that much gold on, the teacher tags more: up to twice as much


@dataclass
class _Record:
    """What a run remembers, as JSON holds it. It points into the pool and holds no sentence's text."""

    round: int = 0
    best_round: int = 0
    scores: list[float | None] = field(default_factory=list)  # on validation, from round 0
    taught: int = 0  # sentences
    moved: list[list] = field(default_factory=list)  # key, start, end and spans within the sentence
    flagged: list[list[int]] = field(default_factory=list)  # key and start
    learnt: dict[str, str] = field(default_factory=dict)
    offered_terms: list[str] = field(default_factory=list)
    offered_sentences: list[list] = field(default_factory=list)  # key, start and term


def run(
    data: Data, settings: Settings, workspace: Workspace, progress: Progress = silent, teacher: Tagger | None = None
) -> tuple[RoundState, list[RoundResult]]:
    """Run all the rounds in this process."""
    state, results, most = RoundState(), list[RoundResult](), settings.most_rounds(data)
    while not (results and results[-1].stop):
        own = stage(progress, len(results) / most, (len(results) + 1) / most)
        state, result = run_round(data, settings, state, workspace, own, teacher)
        results.append(result)
    return state, results


def run_round(
    data: Data,
    settings: Settings,
    state: RoundState,
    workspace: Workspace,
    progress: Progress = silent,
    teacher: Tagger | None = None,
) -> tuple[RoundState, RoundResult]:
    """Run the round that follows `state`. The same arguments always give the same state."""
    started, record = time.perf_counter(), _Record(**orjson.loads(orjson.dumps(dict(state.record))))
    record.round += 1
    moved, learnt, taught = len(record.moved), set(record.learnt), record.taught
    if state.model:
        model, best = load_crf(model_file.part(state.model, "tagger")), state.best
    else:
        model = train_base(data, settings, stage(progress, 0, 0.1))
        best, record.scores = model_file.pack(model), [_f1(model, data)]
    lacks, tokens = "", tokens_a_round(data, settings)
    if tokens:
        trained = train(data, settings, workspace, stage(progress, 0.1, 0.75), record.round * tokens, teacher)
        model, record.taught, lacks = trained.model, trained.taught, trained.lacks

    pool, tagging_seconds = _tag_pool(model, data, settings, workspace)
    progress(0.75)
    terms, flagged = _learn_terms(pool, data, settings, record), _sort_sentences(pool, data, settings, record)
    if settings.moved_sentences:
        model = train_base(_enlarged(data, record, model.classes), settings, stage(progress, 0.75, 1))

    packed, f1 = model_file.pack(model), _f1(model, data)
    helped = f1 is None or f1 > max(earlier or 0 for earlier in record.scores)
    if helped or (tokens and not _clearly_worse(model, best, data)):
        best, record.best_round = packed, record.round
    record.scores.append(f1)
    stop = record.round >= settings.most_rounds(data)
    if settings.stop_early:  # a few validation posts show only clear harm, so teaching goes on until then
        stop |= record.taught <= taught or record.best_round < record.round
    if stop and tokens and settings.learn_validation and data.validation:
        # Tuning is over, so the last model also learns from the validation posts.
        last = train(data.untuned(), settings, workspace, stage(progress, 0.75, 1), record.best_round * tokens, teacher)
        best = model_file.pack(last.model)
    result = RoundResult(
        round=record.round,
        seconds=time.perf_counter() - started,
        tagging_seconds=tagging_seconds,
        validation_f1=f1,
        base_f1=record.scores[0],
        sentences_added=len(record.moved) - moved + max(record.taught - taught, 0),
        terms_learnt=len(record.learnt.keys() - learnt),
        terms=terms,
        flagged=flagged,
        stop=stop,
        best_round=record.best_round,
        notes=(lacks,) if lacks else (),
    )
    return RoundState(vars(record), packed, best), result


def tokens_a_round(data: Data, settings: Settings) -> int:
    """Return how many more tokens the teacher tags in each round. More gold makes it better, and worth more."""
    characters = sum(len(post.text) for post in (data.untuned() if settings.learn_validation else data).gold)
    return int(settings.taught_tokens * min(max(characters / _GOLD_CHARACTERS, 1), _MOST_GROWTH))


def _tag_pool(model: Crf, data: Data, settings: Settings, workspace: Workspace) -> tuple[TaggedPool, float]:
    """Time the model's pass. Encoding the pool is paid once for all rounds, and counts towards the round's seconds."""
    corpus, keys = workspace.pool(data.pool), np.array(sorted(data.pool), dtype=np.int64)
    model.channels(corpus)
    started = time.perf_counter()
    path, probabilities = model.decode(corpus)
    seconds = time.perf_counter() - started
    # An improbable path often means no more than doubt about a span's edge. The words that it expects to give the
    # wrong class are a better guide, and take a second pass, which the paper's method does without.
    if settings.doubtful_sentences and len(corpus):
        doubts = np.add.reduceat(model.weigh(corpus)[2], corpus.bounds[:-1])
    else:
        doubts = -np.log(probabilities.clip(1e-30))
    return TaggedPool(corpus, keys, model.labels, path, probabilities, doubts), seconds


def _learn_terms(pool: TaggedPool, data: Data, settings: Settings, record: _Record) -> tuple[LearntTerm, ...]:
    """Step 3. Note what was learnt in the record, and return what goes to review."""
    # A person's decision stands, also where they moved the term to another class than the model gives it.
    decided = {term for term, _ in (*data.rejected, *data.approved)}
    terms = [term for term in learn_terms(pool, data.dictionaries, settings, data.gold) if term.term not in decided]
    record.learnt = {term.term: term.label for term in terms} | record.learnt
    record.learnt = {term: label for term, label in record.learnt.items() if term not in decided}
    seen = {*record.offered_terms, *(term for term, _ in data.waiting)}
    new = [term for term in terms if term.count > 1 and term.term not in seen]
    record.offered_terms += [term.term for term in new[:_TERMS_A_ROUND]]
    return with_contexts(pool, new[:_TERMS_A_ROUND])


def _sort_sentences(pool: TaggedPool, data: Data, settings: Settings, record: _Record) -> tuple[Flagged, ...]:
    """Steps 2, 4 and 5. Note what was moved and flagged in the record, and return what goes to review."""
    clashes = sentences.find_clashes(pool, [*record.learnt.items(), *data.waiting, *data.approved])
    free = ~pool.holding([*record.moved, *data.settled])
    if settings.moved_sentences:
        earlier = pool.holding(record.flagged)
        for among in (sentences.confident(pool) & ~earlier, earlier):
            chosen = sentences.most_probable(pool, among & free & ~clashes.flagged, settings.moved_sentences)
            for sentence, (key, start, end) in zip(chosen, pool.sentence_places(chosen), strict=True):
                spans = [[span.start - start, span.end - start, span.label] for span in pool.spans(sentence)]
                record.moved.append([key, start, end, spans])
        record.flagged += [[*place[:2]] for place in pool.sentence_places(np.flatnonzero(clashes.flagged & ~earlier))]
    free &= sentences.reviewable(pool) & ~pool.holding(record.offered_sentences)
    shown = {term for _, _, term in record.offered_sentences}
    offered = sentences.Offered(pool.corpus, pool.holding([*data.settled, *record.offered_sentences]))
    flagged = sentences.clashing(pool, clashes, free, shown, offered, _CLASHES_A_ROUND)
    flagged += sentences.doubtful(pool, free & ~clashes.flagged, offered, settings.doubtful_sentences)
    record.offered_sentences += [[*sentence.place[:2], sentence.term] for sentence in flagged]
    return tuple(sorted(flagged, key=lambda sentence: -sentence.usefulness))


def _enlarged(data: Data, record: _Record, covers: frozenset[str]) -> Data:
    """Return the data with the run's own sentences and terms."""
    moved = [
        Example(data.pool[key][start:end], tuple(Span(*mark) for mark in spans), covers)
        for key, start, end, spans in record.moved
        if key in data.pool  # it may have been labelled or erased since
    ]
    terms = dict(data.dictionaries.terms)
    for label in sorted(set(record.learnt.values())):
        terms[label] = terms.get(label, frozenset()) | {term for term, own in record.learnt.items() if own == label}
    return replace(data, reviewed=[*data.reviewed, *moved], dictionaries=replace(data.dictionaries, terms=terms))


def _scores(model: Crf, data: Data) -> Scores:
    posts = [replace(post, covers=post.covers & model.classes) for post in data.validation]
    return score(posts, model.without_dictionary_spans().tag([post.text for post in posts]))


def _f1(model: Crf, data: Data) -> float | None:
    return _scores(model, data).micro().f1 if data.validation else None


def _clearly_worse(model: Crf, best: bytes, data: Data) -> bool:
    """More teaching is better on average, so only a clear loss on the validation posts overrules it."""
    return gain(_scores(load_crf(model_file.part(best, "tagger")), data), _scores(model, data)).high < 0
