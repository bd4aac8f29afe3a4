"""How many actions it takes to label statements, against drawing two spans and a typed relation for each.

    python -m benchmarks.statement_actions [--corpus forum-dev] [--retrain-every N]

A simulated annotator labels every post of a project of statements alone, through the API and with the suggestions
that the editor would show: those of the starter reader, or with --retrain-every of one that learns as they go.
Held-out posts have none. The peers are given no suggestions, so the last row has none for medlabel either.
Scrolling and moving the pointer count for neither side.
"""

import argparse
from collections import Counter
from dataclasses import fields
from typing import Any

from benchmarks.actions import Project, set_up_here
from benchmarks.harness import corpus, print_table, scratch_site
from benchmarks.statement_gestures import StatementAnnotator, peer_actions
from medlabel.text.statements import Statement

WAYS = {
    "suggested words are kept if they overlap the gold's": (True, False),
    "only the gold's exact words are kept": (True, True),
    "no suggestions": (False, True),
}


def gold_of(post: dict[str, Any]) -> list[Statement]:
    known = {field.name for field in fields(Statement)}
    return [Statement(**{key: each[key] for key in each.keys() & known}) for each in post["statements"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--corpus", default="forum-dev")
    parser.add_argument("--retrain-every", type=int)
    options = parser.parse_args()
    posts = corpus(options.corpus)
    actions: dict[str, Counter[str]] = {way: Counter() for way in WAYS}
    peers, done = [0, 0], 0
    with scratch_site() as site:
        set_up_here(site)
        rows = [{"id": str(number), "text": post["text"]} for number, post in enumerate(posts)]
        project = Project("statements", site.file("posts", rows), "--no-mask")
        project.call("PATCH", "", layers="statements", auto_train=False)
        while shown := project.next_post():
            post = posts[int(shown["key"])]
            if shown["text"] != post["text"]:  # the import repaired it, so the gold's offsets do not fit
                project.call("PUT", f"posts/{shown['id']}/annotation/", version=shown["version"], status="skipped")
                continue
            gold, done = gold_of(post), done + 1
            for way, (suggested, exact) in WAYS.items():
                annotator = StatementAnnotator(shown if suggested else {**shown, "statements": []}, exact)
                actions[way].update(gesture.kind for gesture in annotator.gestures(gold))
            peers = [total + peer_actions(gold, shared) for total, shared in zip(peers, (False, True), strict=True)]
            save = {"version": shown["version"], "status": "done", "statements": [each.as_json() for each in gold]}
            project.call("PUT", f"posts/{shown['id']}/annotation/", **save)
            if options.retrain_every and done % options.retrain_every == 0:
                project.command("train", project.slug, "--quick")

    print(
        f"{done} posts. The peers: {peers[0] / done:.1f} actions a post, or {peers[1] / done:.1f} with shared spans.\n"
    )
    shares = [
        [way, own.total() / done, *(f"{own.total() / total:.0%}" for total in peers)] for way, own in actions.items()
    ]
    print_table(["", "actions a post", "share of the peers'", "with shared spans"], shares)
    kinds = sorted({kind for own in actions.values() for kind in own})
    print_table(["", *kinds], [[way, *(own[kind] for kind in kinds)] for way, own in actions.items()])


if __name__ == "__main__":
    main()
