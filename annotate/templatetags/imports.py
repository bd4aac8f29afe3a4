from django import template

from annotate.imports.posts.report import how_read, row_summary

register = template.Library()
register.filter(how_read)
register.filter(row_summary)
