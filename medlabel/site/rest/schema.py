"""How an endpoint appears in the OpenAPI schema."""

import re
from typing import Any

from drf_spectacular import openapi

PREFIX = re.compile(r"^/api/(projects/\{slug\}/)?")
REFUSAL = {
    "description": "Refused: 400 for bad input, 401 without a token, 403 for too low a role, 404 outside your "
    "projects, 409 for a stale version, 413 for too much input. `detail`, or each field's name, holds the reason.",
    "content": {"application/json": {"schema": {}}},
}


class AutoSchema(openapi.AutoSchema):
    def _words(self) -> list[str]:
        return re.findall(r"\w+", PREFIX.sub("", self.path)) or ["project"]

    def get_tags(self) -> list[str]:
        first = self._words()[0]
        return ["projects" if first in ("project", "erase") else first]

    def get_operation_id(self) -> str:
        """Method and whole path, which cannot collide."""
        return "_".join([self.method.lower(), *self._words()])

    def get_summary(self) -> str:
        return " ".join(re.split(r"(?<=\.)\s", self.get_description())[0].split())

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            operation["responses"]["4XX"] = REFUSAL
            if role := getattr(self.view, "role", None):
                role = role if self.method == "GET" else self.view.write_role or role  # type: ignore[attr-defined]
                operation["description"] = f"{operation.get('description', '')}\n\nLowest role: {role.label.lower()}."
        return operation
