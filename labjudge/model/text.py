"""Values as people read them, and untrusted bytes and names made safe to print."""

from collections.abc import Sequence
from fractions import Fraction

from labjudge.model.limits import KIB

PREVIEW_BYTES = KIB

_NAMED_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t"}


def printable(text: str | bytes, keep: str = "") -> str:
    """Escapes all that a terminal would act on or hide, except the characters in `keep`."""
    if isinstance(text, bytes):
        text = text.decode(errors="backslashreplace")
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in keep else _escape(c) for c in text)


def printable_lines(text: str | bytes) -> str:
    return printable(text, keep="\n\t")


def shortened(data: bytes, most_bytes: int) -> bytes:
    """The start and the end: compilers say most in one, crashes in the other."""
    if len(data) <= most_bytes:
        return data
    return b"%s\n[...]\n%s" % (data[: most_bytes // 2], data[-most_bytes // 2 :])


def count_of(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def some_of(names: Sequence[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return printable(", ".join(names[:most])) + more


def points_in_words(points: Fraction) -> str:
    """To two decimals, halves rounded up."""
    whole, hundredths = divmod(int(points * 100 + Fraction(1, 2)), 100)
    return f"{whole}.{hundredths:02}".rstrip("0").rstrip(".")


def score_in_words(score: Fraction | None, max_score: Fraction | None) -> str:
    if score is None:
        return "no mark yet"
    out_of = "" if max_score is None else f" of {points_in_words(max_score)}"
    return f"{points_in_words(score)}{out_of} points"


def _escape(character: str) -> str:
    if "\udc80" <= character <= "\udcff":
        # Python's stand-in for a byte of a file name that is not UTF-8.
        return f"\\x{ord(character) - 0xDC00:02x}"
    return _NAMED_ESCAPES.get(character) or character.encode("unicode_escape").decode()
