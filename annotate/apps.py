from django.apps import AppConfig


class AnnotateConfig(AppConfig):
    name = "annotate"

    def ready(self) -> None:
        """Load the job kinds."""
        import annotate.imports.kinds  # noqa: F401
