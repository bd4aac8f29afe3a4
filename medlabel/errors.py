"""The one error type for what a user did wrong. Pages, API and commands show its message as it is."""

import errno

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)  # what an OSError says when a disk is full


class UserError(Exception):
    """Bad input. The message names the offending value and the likely fix."""


class Conflict(UserError):
    """The request was made against a state that has since changed."""


def stale_write(change: object) -> Conflict:
    """Return the refusal of a write whose sender had not seen `change`, which says who did what."""
    return Conflict(f"Meanwhile {change}. Nothing was changed. Look again, then decide.")
