"""Streams with everything taken out that a mode ignores."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from labjudge.fileio import text
from labjudge.model.problem import CompareMode

_BLANKS = b" \t"


def canonical(stream: BinaryIO, mode: CompareMode) -> Iterator[bytes]:
    """In chunks of bounded size, none of them empty."""
    stream.seek(0)
    if mode is CompareMode.EXACT:
        return text.chunks(stream)
    return filter(None, _lines(stream) if mode is CompareMode.LINES else _tokens(stream))


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """LF between lines, no blanks at their ends, and nothing after the last character."""
    end = _content_end(stream)
    stream.seek(0)
    position = settled = 0
    for chunk in text.whole_line_end_chunks(stream):
        start, position = position, position + len(chunk)
        body = chunk[: max(end - start, 0)].rstrip(_BLANKS)
        if body:
            # Blanks count only if the line goes on after them. A run of them can be of any
            # length, so it is read again and not held.
            if settled < start and not body.lstrip(_BLANKS).startswith((b"\n", b"\r")):
                yield from _read_again(stream, settled, start)
                stream.seek(position)
            settled = start + len(body)
            yield _without_end_blanks(text.with_lf(body))


def _without_end_blanks(lines: bytes) -> bytes:
    # Looking for one byte is many times quicker than looking for two.
    if (b" " in lines and b" \n" in lines) or (b"\t" in lines and b"\t\n" in lines):
        return b"\n".join([line.rstrip(_BLANKS) for line in lines.split(b"\n")])
    return lines


def _content_end(stream: BinaryIO) -> int:
    end = stream.seek(0, os.SEEK_END)
    while end:
        start = stream.seek(max(end - text.CHUNK_BYTES, 0))
        if body := stream.read(end - start).rstrip(_BLANKS + b"\r\n"):
            return start + len(body)
        end = start
    return 0


def _read_again(stream: BinaryIO, start: int, end: int) -> Iterator[bytes]:
    for position in range(start, end, text.CHUNK_BYTES):
        stream.seek(position)
        yield stream.read(min(text.CHUNK_BYTES, end - position))


def _tokens(stream: BinaryIO) -> Iterator[bytes]:
    """One token to a line."""
    started = in_gap = False
    for chunk in text.chunks(stream):
        if tokens := chunk.split():
            if started and (in_gap or chunk[:1].isspace()):
                yield b"\n"
            yield b"\n".join(tokens)
            started = True
        in_gap = chunk[-1:].isspace()


def first_difference(left: Iterator[bytes], right: Iterator[bytes]) -> int | None:
    """The offset of the first byte that differs, however the two are cut into chunks."""
    offset = 0
    a = b = b""
    while True:
        a, b = a or next(left, b""), b or next(right, b"")
        size = min(len(a), len(b))
        if size == 0:
            return offset if a or b else None
        if not (a.startswith(b) or b.startswith(a)):
            return offset + next(i for i in range(size) if a[i] != b[i])
        a, b = a[size:], b[size:]
        offset += size
