from django.urls import path

from annotate.projects import views

site = [path("", views.projects, name="projects")]
