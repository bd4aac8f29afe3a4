from django.urls import path

from medlabel.overview import views

pages = [path("", views.overview, name="project")]
