from django.apps import AppConfig


class TrainingConfig(AppConfig):
    name = "training"

    def ready(self) -> None:
        """Load the job kinds and signal receivers."""
        import training.hooks  # noqa: F401
