"""Peak memory on the longest posts that an import allows.

python -m benchmarks.long_posts [--megabytes N ...] [--statements]
python -m benchmarks.long_posts --runs

The posts are numbered copies of 40 texts. The reader reads the first 40, and the others are counted from copies of
those readings. With --statements it reads every post, for the findings and for `tag`, which takes far longer.
--runs measures only a run, on pools that are too large for it: of long posts, of short ones, and of made-up words.
"""

import argparse
import random
import string
from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any

from benchmarks.harness import Site, corpus, print_table, repeated, scratch_site
from medlabel.text.starter import starter_dictionaries

LENGTH, TEXTS = 49_000, 40


def long_texts() -> Iterator[str]:
    texts = cycle(post["text"] for post in corpus("pool"))
    while True:
        text = ""
        while len(text) < LENGTH:
            text += f"\n{next(texts)}"
        yield text


def long_posts(numbers: range) -> Iterator[dict[str, str]]:
    texts = list(islice(long_texts(), TEXTS))
    return ({"id": str(n), "text": f"Post {n:06}.{texts[n % TEXTS]}"[:LENGTH]} for n in numbers)


def measure(site: Site, megabytes: int, statements: bool) -> None:
    def step(name: str, command: str, *arguments: object) -> None:
        done = site.run(command, "p", *arguments, keep_output=False)
        print(f"| {name} | {done.seconds:.0f} | {done.cpu_seconds:.0f} | {done.peak_mb:,.0f} |", flush=True)

    site.run("import", "p", site.file("first", long_posts(range(TEXTS))))
    site.run("import", "p", site.file("gold", corpus("webmd-train")[:100]))
    site.run("train", "p", "--quick")
    posts = site.file("long", long_posts(range(TEXTS, TEXTS + megabytes * 1_000_000 // LENGTH)))
    print_table([f"{megabytes} MB of {LENGTH:,}-character posts", "seconds", "CPU seconds", "peak MB"], [])
    step(f"findings, reading the first {TEXTS}", "findings")
    step("import", "import", posts)
    step("tag", "tag", posts, *([] if statements else ["--no-statements"]))
    if not statements:
        original = f"{site.query('SELECT MIN(id) FROM annotate_post')} + post.key % {TEXTS}"
        site.copy_row("findings_reading", original, id="NULL", post_id="post.id", stale="TRUE")
    step("findings", "findings")
    site.run("import", "p", site.file("more", corpus("webmd-train")[100:105]))
    step("train --quick", "train", "--quick")
    step("train", "train")
    step("export the model's spans", "export", "--labels", "model", "--format", "conll", "-o", site.home / "tagged")


def made_up_posts(count: int) -> Iterator[dict[str, str]]:
    """Nearly every word is new, which costs a run the most for each character."""
    letters = random.Random(0)
    for number in range(count):
        words = ("".join(letters.choices(string.ascii_lowercase, k=7)) for _ in range(250))
        yield {"id": str(number), "text": " ".join(words)}


def in_all_classes() -> Iterator[dict[str, Any]]:
    """A run's memory grows with its classes, so the starter dictionaries stand in for gold that has all 13."""
    for post in corpus("webmd-train")[:100]:
        yield {"text": post["text"], "label": [span.mark for span in starter_dictionaries().label(post["text"])]}


def measure_runs() -> None:
    pools = {
        "30 MB of long posts": long_posts(range(620)),
        "100,000 short posts": repeated(corpus("pool"), 100_000),
        "500,000 made-up words": made_up_posts(2000),
    }
    print_table(["A run on", "CPU seconds", "peak MB"], [])
    for name, posts in pools.items():
        with scratch_site() as site:
            site.run("import", "p", site.file("gold", in_all_classes()), site.file("pool", posts))
            done = site.run("train", "p")
            print(f"| {name} | {done.cpu_seconds:.0f} | {done.peak_mb:,.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, nargs="+", default=[490], help="of text; a file may have 500")
    parser.add_argument("--statements", action="store_true")
    parser.add_argument("--runs", action="store_true")
    given = parser.parse_args()
    if given.runs:
        measure_runs()
    for megabytes in () if given.runs else given.megabytes:
        with scratch_site() as site:
            measure(site, megabytes, given.statements)


if __name__ == "__main__":
    main()
