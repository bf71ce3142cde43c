"""A few lines that show how an answer changed."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import BinaryIO

from labjudge.fileio.text import CHUNK_BYTES
from labjudge.model.text import printable

_SHOWN_CHANGES = 3
_SHOWN_BYTES = 60


def short_diff(old: BinaryIO, new: BinaryIO) -> tuple[str, ...]:
    """Line against line, as answers mostly hold one result to a line. Stops reading early."""
    shown: list[str] = []
    changes, number = 0, 1
    for before, after in zip_longest(_pieces(old), _pieces(new), fillvalue=b""):
        if before != after:
            if changes == _SHOWN_CHANGES:
                return (*shown, "...")
            changes += 1
            same = next(
                (i for i, (a, b) in enumerate(zip(before, after, strict=False)) if a != b), None
            )
            same = min(len(before), len(after)) if same is None else same
            start = max(same - _SHOWN_BYTES // 2, 0)
            for sign, piece in (("-", before), ("+", after)):
                if piece:
                    shown.append(f"line {number}: {sign} {_excerpt(piece, start)}")
        number += (after or before).endswith(b"\n")
    return tuple(shown)


def _pieces(stream: BinaryIO) -> Iterator[bytes]:
    """Lines, with the overlong ones cut up."""
    return iter(lambda: stream.readline(CHUNK_BYTES), b"")


def _excerpt(piece: bytes, start: int) -> str:
    line = piece.removesuffix(b"\n")
    words = printable(line[start : start + _SHOWN_BYTES])
    if words != words.strip() or not words:
        words = f'"{words}"'
    if len(line) > start + _SHOWN_BYTES:
        words += "..."
    elif line == piece:
        words += " (no line end)"
    return ("..." if start else "") + words
