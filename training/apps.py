from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "training"

    def ready(self) -> None:
        """Load the job kinds and signal receivers."""
        import training.jobs
        import training.registry.hooks
        import training.review.hooks
        import training.suggestions.hooks  # noqa: F401
