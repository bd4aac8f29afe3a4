from findings.audits import urls as audits
from findings.checks import urls as checks
from findings.drugs import urls as drugs
from findings.exclusions import urls as exclusions
from findings.pages import urls as tables
from findings.reports import urls as reports

pages = [*tables.pages, *checks.pages, *audits.pages, *drugs.pages, *exclusions.pages, *reports.pages]
api = [*tables.api, *checks.api, *audits.api, *drugs.api, *exclusions.api, *reports.api]
