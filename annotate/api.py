"""What every API endpoint shares: access and errors."""

from typing import Any

from rest_framework.generics import GenericAPIView
from rest_framework.permissions import SAFE_METHODS
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import exception_handler

from annotate.access import membership
from annotate.models import Member, Project, Role
from medlabel.errors import Conflict, UserError


class ProjectView(GenericAPIView):
    """An endpoint under a project. Its handlers get the URL's other parts, and find `self.member`."""

    role = Role.ANNOTATOR
    write_role: Role | None = None  # when writing needs more than reading
    member: Member
    project: Project

    def dispatch(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        self.slug = kwargs.pop("slug")
        return super().dispatch(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        role = self.role if request.method in SAFE_METHODS else self.write_role or self.role
        self.member = membership(request.user, self.slug, role)
        self.project = self.member.project


def validated(serializer_class: type, data: Any) -> dict[str, Any]:
    serializer = serializer_class(data=data)
    serializer.is_valid(raise_exception=True)
    return serializer.validated_data


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, UserError):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    return exception_handler(error, context)
