"""Do the likely labelling mistakes find errors that were put into the labels on purpose?

python -m benchmarks.mistakes
"""

import random
import re
import time
from typing import Any

from benchmarks.harness import corpus, print_table, scratch_site

SPOILT_SHARE = 0.1


def spoil(post: dict[str, Any], classes: list[str], chance: random.Random) -> dict[str, Any]:
    """Drop one span, give one another class, or mark one more word."""
    spans = list(post["label"])
    free = [
        word.span()
        for word in re.finditer(r"[A-Za-z]{4,}", post["text"])
        if all(word.end() <= start or end <= word.start() for start, end, _ in spans)
    ]
    kind = chance.choice(["drop", "change", "add"] if free else ["drop", "change"])
    if kind == "add":
        spans.append([*chance.choice(free), chance.choice(classes)])
    else:
        start, end, label = spans.pop(chance.randrange(len(spans)))
        if kind == "change":
            spans.append([start, end, chance.choice([other for other in classes if other != label])])
    return {"id": post["id"], "text": post["text"], "label": sorted(spans)}


def measure(name: str) -> tuple[Any, ...]:
    posts, chance = corpus(name), random.Random(1)
    classes = sorted({span[2] for post in posts for span in post["label"]})
    chosen = chance.sample([post for post in posts if post["label"]], int(len(posts) * SPOILT_SHARE))
    spoilt = {post["id"]: spoil(post, classes, chance) for post in chosen}
    with scratch_site() as site:
        site.run("import", "p", site.file("posts", [spoilt.get(post["id"], post) for post in posts]))
        client = site.client("checker", "p")
        with site.serving() as address:
            api = f"{address}/api/projects/p"
            job = client.post(f"{api}/learning-curve/").json()
            while client.get(f"{api}/jobs/{job['id']}/").json()["ended"] is None:
                time.sleep(1)
            listed = client.get(f"{api}/posts/", params={"order": "mistakes", "page_size": 1000}).json()["results"]
    found = sum(post["key"] in spoilt for post in listed)
    return name, len(posts), len(spoilt), len(listed), found, f"{found / len(listed):.0%}"


if __name__ == "__main__":
    header = ["corpus", "posts", "spoilt", "listed", "spoilt among them", "share (10% by chance)"]
    print_table(header, map(measure, ("psytar-train", "webmd-train")))
