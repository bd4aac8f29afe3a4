"""Backups: one file that either database can load, in this release or a later one."""
