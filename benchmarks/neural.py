"""The neural taggers: accuracy on dev with all training posts, and speed beside a transformers pipeline.

    python -m benchmarks.neural accuracy [--rows NAME...] [--corpora NAME...] [--keep FOLDER]
    python -m benchmarks.neural commands [--corpora NAME...]    the default BERT-CRF through `train` and `tag`
    python -m benchmarks.neural teacher [--corpora NAME...]     the CRF on 100 posts, taught by that
    python -m benchmarks.neural speed
    python -m benchmarks.neural concepts

Accuracy takes about an hour of one core. With --keep, models that the folder holds are not trained again.
"""

import argparse
import json
import tempfile
import time
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import transformers

from benchmarks.harness import DATA, corpus, print_table, scratch_site, timed
from benchmarks.tagging import examples, score, shown, through_commands
from medlabel.learning import model_file
from medlabel.learning.neural.choices import DEFAULT_ENCODER, SMALL_ENCODER
from medlabel.learning.neural.taggers import NeuralTagger, load_neural_tagger, train_tagger
from medlabel.text.dictionary import Dictionaries
from medlabel.text.starter import starter_dictionaries


@dataclass(frozen=True)
class Row:
    kind: str
    encoder: str = SMALL_ENCODER
    dictionaries: bool = True
    seeds: tuple[int, ...] = (0,)


ROWS = {
    "lstm": Row("lstm"),
    "bert": Row("bert"),
    "bert-crf": Row("bert-crf"),
    "no-dictionaries": Row("bert-crf", dictionaries=False),
    "seed-1": Row("bert-crf", seeds=(1,)),
    "seed-2": Row("bert-crf", seeds=(2,)),
    "vote": Row("bert-crf", seeds=(0, 1, 2)),
    "roberta": Row("bert-crf", DEFAULT_ENCODER),
}


def trained(name: str, row: Row, seed: int, folder: Path) -> tuple[NeuralTagger, float]:
    """Return one seed's model and the CPU seconds that it took. Rows share the seeds that they have in common."""
    path = folder / f"{name}-{row.kind}-{row.encoder.replace('/', '-')}-{row.dictionaries}-{seed}.zip"
    if not path.exists():
        dictionaries = starter_dictionaries() if row.dictionaries else Dictionaries({})
        start = time.process_time()
        tagger = train_tagger(row.kind, examples(corpus(f"{name}-train")), dictionaries, encoder=row.encoder, seed=seed)
        path.write_bytes(model_file.pack(tagger, {"cost": {"seconds": str(time.process_time() - start).encode()}}))
    stored = path.read_bytes()
    return load_neural_tagger(model_file.part(stored, "tagger")), float(model_file.part(stored, "cost")["seconds"])


def measured(name: str, row: Row, folder: Path) -> list[Any]:
    taggers, seconds = zip(*(trained(name, row, seed, folder) for seed in row.seeds), strict=True)
    tagger = replace(taggers[0], networks=tuple(own.networks[0] for own in taggers))
    dev = corpus(f"{name}-dev")
    texts = [post["text"] for post in dev]
    tagger.tag(texts[:1])
    start = time.process_time()
    tagged = tagger.tag(texts)
    rate = sum(len(text.split()) for text in texts) / (time.process_time() - start)
    f1 = score(dev, [{"id": post["id"], "label": spans} for post, spans in zip(dev, tagged, strict=True)])
    return [*(str(f1[level]) for level in ("token", "strict", "relaxed")), round(sum(seconds)), int(round(rate, -2))]


def accuracy(rows: list[str], corpora: list[str], folder: Path) -> None:
    print_table(
        ["model", "corpus", "token F1", "strict F1", "relaxed F1", "training, CPU s", "words per CPU s"],
        [[row, name, *measured(name, ROWS[row], folder)] for row in rows for name in corpora],
    )


def commands(corpora: list[str]) -> None:
    """A run holds out a tenth of the posts. There is no pool, which the tagger would only have to tag."""
    rows = [[name, shown(through_commands(name, range(1000), "--tagger", "bert-crf", pool=None))] for name in corpora]
    print_table(["train --tagger bert-crf", "token F1 / strict F1"], rows)


def teacher(corpora: list[str]) -> None:
    rows = [[name, shown(through_commands(name, range(100), "--teacher", "bert-crf"))] for name in corpora]
    print_table(["train --teacher bert-crf", "token F1 / strict F1"], rows)


def speed(posts: int) -> None:
    """Train and tag as a user does, then time the tagger and the pipeline on the same posts."""
    with scratch_site() as site:
        site.run("import", "trial", site.file("posts", corpus("psytar-train")[:posts]))
        run = site.run("train", "trial", "--tagger", "bert-crf", "--encoder", SMALL_ENCODER)
    print_table(["BERT-CRF on MiniLM", "seconds", "CPU s"], [[f"{posts} posts", run.seconds, run.cpu_seconds]])

    # Speed does not depend on what the weights have learnt, so a few sentences will do.
    tagger = train_tagger(
        "bert-crf", examples(corpus("psytar-train")[:2]), starter_dictionaries(), encoder=SMALL_ENCODER
    )
    plain = transformers.pipeline("token-classification", SMALL_ENCODER, aggregation_strategy="simple", stride=32)
    texts = [post["text"] for post in corpus("pool")[:500]]
    words, rows = sum(len(text.split()) for text in texts), []
    for name, tag in [
        ("medlabel", tagger.tag),
        ("pipeline", plain),
        ("pipeline, batches of 16", partial(plain, batch_size=16)),
    ]:
        tag(texts[:16])
        start = time.process_time()
        seconds = timed(partial(tag, texts))[0]
        rows.append([name, seconds, time.process_time() - start, round(words / seconds)])
    print_table([f"tagging {len(texts)} posts", "seconds", "CPU s", "words a second"], rows)


def concepts() -> None:
    """Score both coders through `medlabel code`."""
    dev, rows = corpus("askapatient-concepts-dev"), []
    with scratch_site() as site:
        site.run("vocabulary", "trial", DATA / "askapatient-concepts-train.jsonl")
        for coder in ("nearest", "bert"):
            run = site.run("code", "trial", DATA / "askapatient-concepts-dev.jsonl", "--coder", coder)
            codes = [json.loads(line)["code"] for line in run.stdout.splitlines()]
            right = sum(code == row["code"] for code, row in zip(codes, dev, strict=True))
            rows.append([coder, f"{100 * right / len(dev):.1f}", round(run.cpu_seconds)])
    print_table(["coder", "AskAPatient accuracy", "CPU s"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["accuracy", "commands", "teacher", "speed", "concepts"])
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--corpora", nargs="+", choices=["psytar", "webmd"], default=["psytar", "webmd"])
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--posts", type=int, default=100, help="to train on, for speed")
    options = parser.parse_args()
    if options.part in ("commands", "teacher"):
        return (commands if options.part == "commands" else teacher)(options.corpora)
    if options.part != "accuracy":
        return speed(options.posts) if options.part == "speed" else concepts()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        accuracy(options.rows, options.corpora, folder)


if __name__ == "__main__":
    main()
