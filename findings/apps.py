from django.apps import AppConfig


class FindingsConfig(AppConfig):
    name = "findings"

    def ready(self) -> None:
        """Load the job kinds and signal receivers."""
        import findings.hooks  # noqa: F401
