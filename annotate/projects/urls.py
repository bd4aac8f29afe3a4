from django.urls import path

from annotate.projects import api as endpoints
from annotate.projects import views

site = [
    path("", views.projects, name="projects"),
    path("api/projects/", endpoints.Projects.as_view(), name="api-projects"),
]
pages = [
    path("settings/", views.settings, name="project-settings"),
    path("settings/erase/", views.erase_project, name="project-erase"),
    path("posts/<int:pk>/erase/", views.erase_post, name="post-erase"),
]
api = [
    path("", endpoints.ProjectDetail.as_view(), name="api-project"),
    path("erase/", endpoints.ProjectErase.as_view(), name="api-project-erase"),
    path("posts/<int:pk>/erase/", endpoints.PostErase.as_view(), name="api-post-erase"),
]
