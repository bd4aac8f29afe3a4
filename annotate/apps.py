from django.apps import AppConfig


class AnnotateConfig(AppConfig):
    name = "annotate"

    def import_models(self) -> None:
        """Load the features' own tables after the shared ones, which they import."""
        super().import_models()
        import annotate.labelling.models  # noqa: F401

    def ready(self) -> None:
        """Load the job kinds."""
        import annotate.imports.kinds  # noqa: F401
