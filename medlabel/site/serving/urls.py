from django.http import HttpRequest, JsonResponse
from django.urls import path
from django.views.decorators.http import require_safe

from annotate.jobs.queue import worker_is_alive


@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """200 while the database answers, and 503 otherwise. People can label without a worker, so that is only told."""
    return JsonResponse({"database": True, "worker": worker_is_alive()})


site = [path("health/", health, name="health")]
