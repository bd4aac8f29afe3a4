from django.conf.locale import LANG_INFO
from django.db import models
from django.utils.translation import get_language_info

from annotate.models import Post, Project


class ForeignPost(models.Model):
    """A post that seems not to be in English. It counts until a curator excludes it."""

    post = models.OneToOneField(Post, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    language = models.CharField(max_length=8)

    @property
    def language_name(self) -> str:
        return get_language_info(self.language)["name"] if self.language in LANG_INFO else self.language
