"""Each feature keeps its tables in its own `models.py`."""

from annotate.features import feature_modules

feature_modules("medlabel", "models")
