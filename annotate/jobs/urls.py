from django.urls import path

from annotate.jobs import api as endpoints
from annotate.jobs import views

pages = [
    path("jobs/<int:pk>/", views.progress, name="job-progress"),
    path("jobs/<int:pk>/cancel/", views.cancel, name="job-cancel"),
]
api = [
    path("jobs/", endpoints.Jobs.as_view(), name="api-jobs"),
    path("jobs/<int:pk>/", endpoints.JobDetail.as_view(), name="api-job"),
    path("jobs/<int:pk>/cancel/", endpoints.JobCancel.as_view(), name="api-job-cancel"),
]
