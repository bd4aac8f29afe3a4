"""Standing between an open page and its server."""

from tests.site import wait_for


def intercept(page, pattern, handle):
    """Like `page.route`, but wait until it holds: Chromium may still let through a request that is made at once."""
    page.route(pattern, handle)
    page.route("**/intercepted/", lambda route: route.fulfill(status=204))
    wait_for(lambda: page.evaluate("fetch('/intercepted/').then((answer) => answer.status)") == 204)
