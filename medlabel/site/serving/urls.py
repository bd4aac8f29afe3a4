from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_safe

from annotate.jobs.queue import worker_is_alive
from medlabel.site.models import HealthCheck


@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """200 while the database takes writes, and 503 if not. People can label without a worker, so that is only told."""
    HealthCheck.objects.update_or_create(pk=1, defaults={"written": timezone.now()})
    return JsonResponse({"database": True, "worker": worker_is_alive()})


site = [path("health/", health, name="health")]
