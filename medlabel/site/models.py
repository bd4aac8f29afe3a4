"""Django finds the site's tables through this module."""

import medlabel.site.accounts.models  # noqa: F401
