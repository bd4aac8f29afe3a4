from django.db import models

from annotate.models import Project

_WORTHWHILE = 1.0  # points of F1 for a doubling of the labels


class Check(models.Model):
    """The last check of a project's labels. Its likely mistakes are on the posts' suggestions."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    begun = models.DateTimeField()
    gold = models.PositiveIntegerField()  # posts at that time
    curve = models.JSONField(default=list)  # {"posts", "f1"} for each size of training set
    scored_on = models.PositiveIntegerField(default=0)
    gain = models.JSONField(null=True, blank=True)  # of the last doubling, with its interval

    @property
    def advice(self) -> str:
        """Say whether more labelling still pays."""
        if not self.gain:
            return ""
        difference, low, high = (100 * self.gain[name] for name in ("difference", "low", "high"))
        change = f"The last doubling of the labels changed F1 by {difference:+.1f} points"
        change += f" (95% interval {low:+.1f} to {high:+.1f})."
        if low > 0 and difference >= _WORTHWHILE:
            return f"More labelling still pays. {change}"
        if high < 2 * _WORTHWHILE:
            return f"The curve has flattened, so more labels of the same kind will add little. {change}"
        return f"It is too early to tell whether the curve has flattened, so keep labelling. {change}"
