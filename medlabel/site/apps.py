from django.apps import AppConfig


class SiteConfig(AppConfig):
    name = "medlabel.site"
    label = "medlabel"  # the prefix of its tables
