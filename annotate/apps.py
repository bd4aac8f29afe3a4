from django.apps import AppConfig


class AnnotateConfig(AppConfig):
    name = "annotate"

    def ready(self) -> None:
        """Load the job kinds and signal receivers."""
        import annotate.imports.kinds
        import annotate.projects.hooks  # noqa: F401
