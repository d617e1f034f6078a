"""Users' text and a model's, made safe to show."""

import re
import sys

# Whatever steers a terminal or reorders a line, and halves of characters, which cannot be written at all.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str, *, spelled: bool = False) -> str:
    """Line breaks and tabs stay. `spelled` shows which characters the others were, for finding a fault in a file."""
    return _STEERING.sub(lambda found: ascii(found[0])[1:-1] if spelled else "\ufffd", text)


def tell(message: str) -> None:
    """For a person who watches. It is no part of a command's result."""
    print(harmless(message), file=sys.stderr, flush=True)
