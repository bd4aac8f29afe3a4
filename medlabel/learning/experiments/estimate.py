"""How long an experiment will take on one worker, before any of its cells has run."""

from medlabel.learning.experiments.design import FOLDS, POOL_POSTS, Design

# Seconds of one core, fitted to benchmarks/experiments.py and benchmarks/neural.py: for a cell, for each training
# post, and for each pool post. The paper's self-training pays them in every round.
_COSTS = {
    "paper-base": (0.1, 0.003, 0.0),
    "paper": (0.03, 0.003, 0.000008),
    "default-base": (0.2, 0.01, 0.0),
    "default": (2.0, 0.02, 0.0004),
    "lstm": (10.0, 0.04, 0.0),
    "bert": (150.0, 1.5, 0.0),
    "bert-crf": (150.0, 1.5, 0.0),
}


def estimated_seconds(design: Design, gold_posts: int, pool_posts: int) -> float:
    seconds = 0.0
    for _, setting in design.fold_cells():
        training_posts = gold_posts / FOLDS * setting.training_share / 100
        for contender in (design.first, design.second):
            fixed, by_training_post, by_pool_post = _COSTS[contender]
            once = fixed + by_training_post * training_posts + by_pool_post * min(pool_posts, POOL_POSTS)
            seconds += once * (design.rounds if contender == "paper" else 1)
    return seconds * design.repeats * design.folds


def worded(seconds: float) -> str:
    for unit, length in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {round(seconds / length):,} {unit}"
    return "under two minutes"
