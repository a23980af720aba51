"""HTK's patterns: `*` matches any run of characters, `/` included, and `?` matches one."""

import re
from collections.abc import Callable
from functools import lru_cache


def matches(pattern: str, name: str) -> bool:
    prefix, star, suffix = pattern.partition("*")
    if "?" in pattern or "*" in suffix:
        return matcher(pattern)(name) is not None
    if not star:
        return name == pattern
    return len(name) >= len(pattern) - 1 and name.startswith(prefix) and name.endswith(suffix)


@lru_cache(maxsize=1 << 17)
def matcher(pattern: str, capture: str = "") -> Callable[[str], re.Match[str] | None]:
    """Compile a pattern for use on many names. `capture` is like `?`, but makes a group.

    Each piece between two stars takes its earliest place and is never tried again, so the time
    is at most the product of the two lengths.
    """
    special = {"?": ".", capture: "(.)"}
    first, *rest = (
        "".join(special.get(character) or re.escape(character) for character in piece)
        for piece in pattern.split("*")
    )
    middle = "".join(f"(?>.*?{piece})" for piece in rest[:-1])
    return re.compile(first + middle + (f".*{rest[-1]}" if rest else ""), re.DOTALL).fullmatch


def masked(mask: str, name: str) -> str | None:
    """Return the characters of `name` that fall under the `%` signs of `mask`, if it matches."""
    match = matcher(mask, "%")(name)
    return "".join(match.groups()) if match else None
