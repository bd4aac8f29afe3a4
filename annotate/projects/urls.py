from django.urls import path

from annotate.projects import api as endpoints
from annotate.projects import class_views, views

site = [
    path("", views.projects, name="projects"),
    path("api/projects/", endpoints.Projects.as_view(), name="api-projects"),
]
pages = [
    path("settings/", views.settings, name="project-settings"),
    path("settings/classes/", class_views.classes, name="classes"),
    path("settings/classes/change/", class_views.change, name="class-change"),
    path("classes.css", class_views.stylesheet, name="class-colours"),
    path("settings/erase/", views.erase_project, name="project-erase"),
    path("posts/<int:pk>/erase/", views.erase_post, name="post-erase"),
]
api = [
    path("", endpoints.ProjectDetail.as_view(), name="api-project"),
    path("classes/", endpoints.Classes.as_view(), name="api-classes"),
    path("classes/<str:code>/", endpoints.ClassDetail.as_view(), name="api-class"),
    path("erase/", endpoints.ProjectErase.as_view(), name="api-project-erase"),
    path("posts/<int:pk>/erase/", endpoints.PostErase.as_view(), name="api-post-erase"),
]
