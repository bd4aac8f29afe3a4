"""A text's digest decides what is held out and double labelled, so it is the same in every release and project."""

from hashlib import blake2b, sha256

HELD_OUT_SHARE = 0.1


def digest(text: str) -> int:
    """Return a hash that fits a signed 64-bit column."""
    return int.from_bytes(blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest()) >> 1


def sample_order(text: str) -> bytes:
    """Order texts by another hash, so that new posts change a sample little and most of its vectors stay cached."""
    return sha256(text.encode(errors="surrogatepass")).digest()


def is_held_out(text_digest: int) -> bool:
    return text_digest % 10 < 10 * HELD_OUT_SHARE


def stand_in_id(text_digest: int) -> str:
    """Return the id of a post whose file gives it none."""
    return f"{text_digest:016x}"
