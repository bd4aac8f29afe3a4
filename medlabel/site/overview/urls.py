from django.urls import path

from medlabel.site.overview import views

pages = [path("", views.overview, name="project")]
