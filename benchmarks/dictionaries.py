"""Dictionaries: how well they pre-label an empty project, and what huge ones cost.

python -m benchmarks.dictionaries accuracy
python -m benchmarks.dictionaries timing [--rows N]
"""

import argparse
import json
import random
import runpy
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from subprocess import DEVNULL

import requests

from benchmarks.harness import DATA, SHARED, Site, corpus, print_table, scratch_site, timed
from medlabel.formats.lexicons import sider
from medlabel.formats.lexicons.files import Lexicon
from medlabel.text.dictionary import Dictionaries, normalise
from medlabel.text.starter import starter_dictionaries

SIDER = DATA / "lexicons" / "meddra_all_se.tsv.gz"
MPQA = DATA / "lexicons" / "subjclueslen1-HLTEMNLP05.tff"
SYLLABLES = [first + second for first in "bcdfglmnprstvz" for second in "aeiou"]
# What the labelling page does, in a process of its own so that its memory can be read.
LABELLING = """
import time
from annotate.dictionaries.store import dictionary_spans
from annotate.models import Project
project = Project.objects.get()
texts = list(project.posts.values_list("text", flat=True)[:500])
dictionary_spans(project, texts[0])
start = time.process_time()
for text in texts:
    dictionary_spans(project, text)
print((time.process_time() - start) * 1000 / len(texts))
"""


def accuracy() -> None:
    score = runpy.run_path(str(SHARED / "bench" / "score.py"))["score"]
    starter = starter_dictionaries()
    with SIDER.open("rb") as file:
        effects = frozenset(map(normalise, {term for term, _ in sider.entries(Lexicon(file, SIDER.name))}))
    choices = {
        "starter": starter,
        "SIDER alone": Dictionaries({"SD": effects}),
        "starter and SIDER": Dictionaries({**starter.terms, "SD": starter.terms["SD"] | effects}, starter.preferred),
    }
    rows = []
    for name in ("psytar-dev", "webmd-dev"):
        gold = corpus(name)
        for title, dictionaries in choices.items():
            found = [
                {"id": post["id"], "label": [span.mark for span in dictionaries.label(post["text"])]} for post in gold
            ]
            rows.append([name, title, *(f"{value:.1f}" for value in score(gold, found).values())])
    print_table(["corpus", "dictionaries", "token F1", "strict SD F1", "relaxed SD F1"], rows)


def made_up_names(count: int) -> Iterator[str]:
    chance = random.Random(count)
    vocabulary = ["".join(chance.choices(SYLLABLES, k=4)) for _ in range(50_000)]
    return (" ".join(chance.choices(vocabulary, k=chance.randint(1, 4))) for _ in range(count))


def conso(path: Path, rows: int, prefix: str, term_types: list[str]) -> Path:
    """Write a file shaped like the licensed ones, with three names to a concept."""
    with path.open("w") as file:
        for row, name in enumerate(made_up_names(rows)):
            term_type = term_types[row % len(term_types)]
            file.write(f"{prefix}{row // 3:07}|ENG|P|L{row}|PF|S{row}|Y|A{row}||||SRC|{term_type}|{row}|{name}|0|N||\n")
    return path


def umls(folder: Path, rows: int) -> Path:
    """A quarter of the concepts have one of the wanted types."""
    folder.mkdir()
    types = ["T109", "T047", "T023", *["T015"] * 9]
    with (folder / "MRSTY.RRF").open("w") as file:
        file.writelines(f"C{concept:07}|{types[concept % 12]}|A1|Type|AT1||\n" for concept in range(rows // 3))
    return conso(folder / "MRCONSO.RRF", rows, "C", ["PT"])


def timing(rows: int) -> None:
    with scratch_site() as site:
        site.run("import", "p", site.file("posts", corpus("pool")[:3000]))
        client = site.client("manager", "p")
        results = [["starter", "", "", "", *labelling(site)]]
        plain = site.home / "list.txt"
        plain.write_text("\n".join(made_up_names(rows // 10)))
        imports = {
            "SIDER": [SIDER],
            "MPQA": [MPQA],
            f"RXNCONSO, {rows // 3:,} rows": [conso(site.home / "RXNCONSO.RRF", rows // 3, "", ["IN", *["SCD"] * 9])],
            f"MRCONSO, {rows // 10:,} rows": [umls(site.home / "small", rows // 10)],
            f"MRCONSO, {rows:,} rows": [umls(site.home / "large", rows)],
        }
        for title, arguments in imports.items():
            done = site.run("dictionary", "p", *arguments)
            results.append([title, done.stdout.strip(), done.seconds, done.peak_mb, *labelling(site)])
        print_table(["after importing", "outcome", "s", "peak MB", "ms to label a post", "MB to label"], results)
        with site.serving("--no-worker") as address:
            serving(site, client, f"{address}/api/projects/p/", plain)


def labelling(site: Site) -> tuple[float, float]:
    done = site.run("shell", "--no-imports", "-c", LABELLING)
    return float(done.stdout), done.peak_mb


def serving(site: Site, client: requests.Session, api: str, plain: Path) -> None:
    def call(method: str, path: str, **options: object) -> dict:
        answer = client.request(method, api + path, **options)
        answer.raise_for_status()
        return json.loads(answer.content)

    def save_and_next() -> None:
        post = call("POST", "next/")
        work = {"version": post["version"], "status": "done", "spans": post["spans"]}
        call("PUT", f"posts/{post['id']}/annotation/", json=work)

    def row(title: str, seconds: list[float]) -> list[object]:
        return [title, statistics.median(seconds) * 1000, max(seconds) * 1000]

    save_and_next()
    during = []
    importing = site.start("dictionary", "p", plain, "--label", "SYM", stdout=DEVNULL, stderr=DEVNULL)
    while importing.poll() is None:
        during.append(timed(save_and_next)[0])
        time.sleep(0.1)
    rows = [row("next and save, while a long list goes into SYM", during)]
    rows.append(row("next and save, afterwards", [timed(save_and_next)[0] for _ in range(100)]))
    searches = ("?q=pain", "terms/?label=SYM&page=last", "terms/?label=SYM&q=pain", "terms/?label=SOSY_DSYN&q=bada")
    for path in ("", *searches):
        rows.append(
            row(
                f"dictionaries/{path}",
                [timed(lambda path=path: call("GET", f"dictionaries/{path}"))[0] for _ in range(5)],
            )
        )
    print_table(["request", "median ms", "slowest ms"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["accuracy", "timing"])
    parser.add_argument("--rows", type=int, default=3_000_000, help="the rows of the made-up MRCONSO.RRF")
    arguments = parser.parse_args()
    accuracy() if arguments.part == "accuracy" else timing(arguments.rows)
