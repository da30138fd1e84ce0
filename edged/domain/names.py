"""Names of people, groups, doors and the like."""

import re
import unicodedata

from edged.domain.errors import EdgedError

MAX_LENGTH = 100
IDENTIFIER = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$"
_DIRECTION_MARKS = re.compile("[\u202a-\u202e\u2066-\u2069]")  # they reorder the text around a name


def clean(text: str, what: str = "name") -> str:
    """Free text as it is kept: composed, with single spaces, and nothing that steers a terminal."""
    name = " ".join(unicodedata.normalize("NFC", re.sub("[\u200b\ufeff]", "", text)).split())
    if not 0 < len(name) <= MAX_LENGTH:
        raise EdgedError(f"a {what} needs 1 to {MAX_LENGTH} characters, not {len(name)}", "Give another")
    if _DIRECTION_MARKS.search(name) or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise EdgedError(f"the {what} {name!a} holds a control character", "Type it again without")
    return name


def fold(text: str) -> str:
    """Two names that fold alike are the same name."""
    return clean(text).casefold()


def identifier(text: str, what: str) -> str:
    if not re.fullmatch(IDENTIFIER, text):
        raise EdgedError(f"{text!r} cannot name a {what}", "Use up to 40 letters, digits, '-' and '_'")
    return text
