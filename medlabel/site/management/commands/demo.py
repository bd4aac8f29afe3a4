from typing import Any

from annotate.commands import UserCommand


class Command(UserCommand):
    help = "Add a project of model-written, model-labelled posts, as `serve --demo` does."

    def handle(self, *args: Any, **options: Any) -> None:
        from medlabel.site.demo.load import load_demo

        self.report(f"The demo is the project “{load_demo().slug}”.")
