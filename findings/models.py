"""Each package keeps its tables in its own `models.py`. Django finds them through this module."""

import findings.audits.models
import findings.checks.models
import findings.mentions.models
import findings.reports.models
import findings.scope.models  # noqa: F401
