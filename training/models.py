"""Each feature keeps its tables in its own `models.py`. Django finds them through this module."""

import training.experiments.models
import training.language_model.models
import training.readers.models
import training.registry.models
import training.review.models
import training.runs.models  # noqa: F401
