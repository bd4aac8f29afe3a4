"""The largest integers that the databases hold, and reading an id, offset or version from a form."""

from django.http import HttpRequest

from medlabel.errors import UserError

LARGEST_INTEGER, LARGEST_ID = 2**31 - 1, 2**63 - 1


def posted_integer(request: HttpRequest, name: str) -> int | None:
    """Return None if the form has none. One too long for a database is cut to fit, and then matches no row."""
    value = request.POST.get(name, "")
    return int(value[:18]) if value.isdecimal() else None


def required_integer(request: HttpRequest, name: str) -> int:
    value = posted_integer(request, name)
    if value is None or value >= 10**17:
        raise UserError(f"The form lacks “{name}”. Reload the page and try again.")
    return value
