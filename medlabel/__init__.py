"""The site: settings, URLs, accounts and the `medlabel` command."""

__version__ = "0.1.0"
