from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from annotate.agreement.report import agreement
from annotate.agreement.views import chosen, report_download
from annotate.api import ProjectView
from annotate.models import Role

AMONG = OpenApiParameter("annotator", str, many=True, description="Report on these annotators alone.")


class Agreement(ProjectView):
    role = Role.CURATOR

    @extend_schema(parameters=[AMONG], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request) -> Response:
        """The κ report, as `medlabel agreement --json` prints it."""
        return Response(agreement(self.project, chosen(request)).as_json())


class AgreementCsv(ProjectView):
    role = Role.CURATOR

    @extend_schema(parameters=[AMONG], responses={(200, "text/csv"): str})
    def get(self, request: Request) -> StreamingHttpResponse:
        """The κ report as CSV."""
        return report_download(request, self.member)
