"""Peak memory on the longest posts that an import allows.

python -m benchmarks.long_posts [--megabytes N] [--statements]

With --statements the reader reads every post too, for `tag` and for the findings, which takes far longer.
"""

import argparse
from collections.abc import Iterator
from itertools import cycle

from benchmarks.harness import corpus, print_table, scratch_site

LENGTH = 49_000


def long_posts(count: int) -> Iterator[dict[str, str]]:
    texts = cycle(post["text"] for post in corpus("pool"))
    for number in range(count):
        text = f"Post {number}."
        while len(text) < LENGTH:
            text += f"\n{next(texts)}"
        yield {"id": f"long-{number}", "text": text[:LENGTH]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=490, help="of text; a file may have 500")
    parser.add_argument("--statements", action="store_true")
    given = parser.parse_args()
    with scratch_site() as site:
        posts = site.file("long", long_posts(given.megabytes * 1_000_000 // LENGTH))
        site.run("import", "p", site.file("gold", corpus("webmd-train")[:100]))
        commands = [
            ("import", "p", posts),
            ("train", "p", "--quick"),
            ("export", "p", "--labels", "model", "--format", "conll", "-o", site.home / "tagged"),
            ("tag", "p", posts, *([] if given.statements else ["--no-statements", "--no-filter"])),
            *([("findings", "p")] if given.statements else []),
            ("train", "p", "--rounds", "1"),
        ]
        rows = []
        for command in commands:
            done = site.run(*command)
            name = " ".join(word for word in command if isinstance(word, str))
            rows.append((name, done.seconds, done.cpu_seconds, round(done.peak_mb)))
    print_table([f"{given.megabytes} MB of {LENGTH:,}-character posts", "seconds", "CPU seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
