"""What the two hand-made parts of the web server save over Django's and REST framework's own ways, in CPU time.

python -m benchmarks.plumbing
"""

import time
import timeit
from functools import partial
from typing import Any

from benchmarks.harness import corpus, print_table, scratch_site

START = """
from medlabel.site.serving import web
web.UNUSED_BY_REST_FRAMEWORK = web.UNUSED_BY_REST_FRAMEWORK if {hidden} else ()
web._application()
"""
ROWS_A_POST = 13  # that a save and the next post load


def row_times() -> None:
    """Run inside `medlabel shell`."""
    from annotate.models import Post
    from annotate.sql import first_row

    def by_raw(where: str, **values: Any) -> Post:
        return next(iter(Post.objects.raw(f"SELECT * FROM annotate_post WHERE {where}", values)))

    ways = {
        "`first_row`": partial(first_row, Post, "id = %(id)s"),
        "`raw`": partial(by_raw, "id = %(id)s"),
        "`get`": Post.objects.get,
    }
    rows = [
        [name, 1000 * min(timeit.repeat(partial(load, id=1), timer=time.process_time, number=ROWS_A_POST, repeat=50))]
        for name, load in ways.items()
    ]
    print_table([f"Loading {ROWS_A_POST} rows by", "ms"], rows)


if __name__ == "__main__":
    with scratch_site() as site:
        site.run("import", "p", site.file("posts", corpus("pool")[:1]))
        shell = partial(site.run, "shell", "--no-imports", "--command")
        print(shell("from benchmarks.plumbing import row_times; row_times()").stdout)
        starts = []
        for title, hidden in (("hidden", True), ("loaded", False)):
            best = min((shell(START.format(hidden=hidden)) for _ in range(3)), key=lambda run: run.cpu_seconds)
            starts.append([title, best.cpu_seconds, round(best.peak_mb)])
        print_table(["Starting with the optional packages", "seconds", "MB"], starts)
