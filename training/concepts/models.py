from django.db import models

from annotate.models import Project


class SiderDrug(models.Model):
    """The side effects that SIDER lists for a drug. The row with a blank id holds those that it lists for any."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    sider_id = models.CharField(max_length=16, blank=True)
    drug = models.CharField(max_length=255, blank=True)  # its generic name, once drug_names.tsv is loaded
    effects = models.JSONField(default=list)  # normalised names

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "sider_id"], name="one_sider_drug")]
