"""The site: settings, URLs, accounts, serving, backups, the demo and the `medlabel` command."""
