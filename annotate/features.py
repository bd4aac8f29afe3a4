"""An app is a folder of features. A feature's `models`, `hooks` and `urls` modules are found by name."""

from importlib import import_module
from pathlib import Path
from types import ModuleType


def feature_modules(app: str, name: str) -> list[ModuleType]:
    folder = Path(import_module(app).__path__[0])
    return [import_module(f"{app}.{path.parent.name}.{name}") for path in sorted(folder.glob(f"*/{name}.py"))]
