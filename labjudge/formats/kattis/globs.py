"""The patterns of submissions.yaml: `*` within one name, and `{a,b}`. Pure."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase

MAX_CHARACTERS = 1000
MAX_ALTERNATIVES = 256

_INNERMOST_BRACES = re.compile(r"\{([^{}]*)\}")


@dataclass(frozen=True, slots=True)
class Glob:
    text: str
    alternatives: frozenset[tuple[str, ...]]
    """Without braces, and split at each slash."""

    def covers(self, name: str) -> bool:
        """Whether it matches this path, or a folder above it."""
        parts = name.split("/")
        return any(
            len(pattern) <= len(parts) and all(map(fnmatchcase, parts, pattern))
            for pattern in self.alternatives
        )

    def matches(self, name: str) -> bool:
        parts = name.split("/")
        return any(
            len(pattern) == len(parts) and all(map(fnmatchcase, parts, pattern))
            for pattern in self.alternatives
        )


def parse_glob(text: str) -> Glob:
    """Raises ValueError."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"a pattern may have at most {MAX_CHARACTERS:,} characters")
    if "**" in text or "[" in text:
        raise ValueError("a pattern may hold * and {a,b}, but not ** or [ab]")
    pending, plain = [text], []
    while pending:
        one = pending.pop()
        if braces := _INNERMOST_BRACES.search(one):
            before, after = one[: braces.start()], one[braces.end() :]
            pending += (before + word + after for word in braces[1].split(","))
        elif "{" in one or "}" in one:
            raise ValueError("the braces of this pattern do not match")
        else:
            plain.append(one)
        if len(pending) + len(plain) > MAX_ALTERNATIVES:
            raise ValueError(f"a pattern may stand for at most {MAX_ALTERNATIVES} others")
    split = (tuple(one.replace("?", "[?]").rstrip("/").split("/")) for one in plain)
    return Glob(text, frozenset(split))
