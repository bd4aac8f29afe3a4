from findings.checks import urls as checks
from findings.pages import urls as tables

pages = [*tables.pages, *checks.pages]
api = [*tables.api, *checks.api]
