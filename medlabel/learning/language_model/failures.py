"""Why a post was not read."""

from enum import StrEnum


class Failure(StrEnum):
    """Each value completes “Posts for which …”."""

    BAD_REPLY = "the reply was not JSON in the schema"
    CUT_OFF = "the reply was cut off"
    REFUSED = "the model refused"
    TOO_LONG = "the text is over the limit of 20,000 characters"
    REJECTED = "the server rejected the request, as it does if a post is too long for the model"
    FORBIDDEN = "the server forbade the request (HTTP 403), as it does for a wrong key or a post that its filter stops"
    TIMED_OUT = "no reply came in time"
    BUSY = "the server stayed too busy (HTTP 429)"
    SERVER_ERROR = "the server kept failing"
    UNREACHABLE = "the server could not be reached"


MOST_CHARACTERS = 20_000
# To ask again would cost as much and give the same. The other failures may pass, and the next job tries those posts.
LASTING = (Failure.BAD_REPLY, Failure.CUT_OFF, Failure.REFUSED, Failure.TOO_LONG)
