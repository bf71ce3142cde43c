"""Reads parts of streams, and finds where two of them part."""

import os
from bisect import bisect_left
from collections.abc import Iterator
from typing import BinaryIO

from labjudge.fileio import text
from labjudge.model.limits import KIB

# Larger blocks go back to the system when freed, and faulting them in costs more than the read.
_READ_BYTES = 64 * KIB


def chunks_between(stream: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    size = min(text.CHUNK_BYTES, _READ_BYTES)
    for position in range(start, end, size):
        stream.seek(position)
        yield stream.read(min(size, end - position))


def content_end(stream: BinaryIO) -> int:
    """The offset past which there are only blanks and line ends."""
    end = stream.seek(0, os.SEEK_END)
    while end:
        start = stream.seek(max(end - text.CHUNK_BYTES, 0))
        if body := stream.read(end - start).rstrip(b" \t\r\n"):
            return start + len(body)
        end = start
    return 0


def first_difference(left: Iterator[bytes], right: Iterator[bytes]) -> int | None:
    """The offset of the first byte that differs, however the two are cut into chunks."""
    left, right = filter(None, left), filter(None, right)
    offset = 0
    a = b = b""
    while True:
        a, b = a or next(left, b""), b or next(right, b"")
        size = min(len(a), len(b))
        if size == 0:
            return offset if a or b else None
        if not (a.startswith(b) or b.startswith(a)):
            return offset + shared_length(a, b)
        a, b = a[size:], b[size:]
        offset += size


def shared_length(a: bytes, b: bytes) -> int:
    """Of the start that both have. By halving, as a loop over the bytes is far slower."""
    sizes = range(1, min(len(a), len(b)) + 1)
    return bisect_left(sizes, True, key=lambda size: not a.startswith(b[:size]))
