from django.apps import AppConfig


class FindingsConfig(AppConfig):
    name = "findings"

    def ready(self) -> None:
        """Load the job kinds and signal receivers."""
        import findings.audits.hooks
        import findings.drugs.hooks
        import findings.exclusions.hooks
        import findings.hooks
        import findings.reports.hooks  # noqa: F401
