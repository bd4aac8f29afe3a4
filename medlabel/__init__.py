"""The site: settings, URLs, accounts and the `medlabel` command."""
