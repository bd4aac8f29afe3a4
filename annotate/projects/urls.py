from django.urls import path

from annotate.projects import api as endpoints
from annotate.projects import views

site = [
    path("", views.projects, name="projects"),
    path("api/projects/", endpoints.Projects.as_view(), name="api-projects"),
]
pages = [
    path("settings/", views.settings, name="project-settings"),
    path("settings/classes/", views.classes, name="classes"),
    path("settings/classes/change/", views.switch_class, name="class-change"),
    path("classes.css", views.class_colours, name="class-colours"),
    path("settings/history/", views.history, name="project-history"),
    path("settings/erase/", views.erase_project, name="project-erase"),
    path("posts/<int:pk>/erase/", views.erase_post, name="post-erase"),
]
api = [
    path("", endpoints.ProjectDetail.as_view(), name="api-project"),
    path("classes/", endpoints.Classes.as_view(), name="api-classes"),
    path("classes/<str:code>/", endpoints.ClassDetail.as_view(), name="api-class"),
    path("history/", endpoints.ProjectHistory.as_view(), name="api-project-history"),
    path("erase/", endpoints.ProjectErase.as_view(), name="api-project-erase"),
    path("posts/<int:pk>/erase/", endpoints.PostErase.as_view(), name="api-post-erase"),
]
