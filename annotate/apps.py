from django import apps

from annotate.features import feature_modules


class FeatureApp(apps.AppConfig):
    """An app whose features declare their job kinds and signal receivers in `hooks.py`."""

    default = False

    def ready(self) -> None:
        feature_modules(self.name, "hooks")


class AnnotateConfig(FeatureApp):
    default = True
    name = "annotate"
