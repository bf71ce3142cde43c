"""Streams with everything taken out that a mode ignores."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from labjudge.fileio import text
from labjudge.judging.compare.streams import chunks_between, content_end
from labjudge.model.problem import CompareMode

_BLANKS = b" \t"
_SPACE_TO_LF = bytes.maketrans(b" \t\r\v\f", b"\n" * 5)


def canonical(stream: BinaryIO, mode: CompareMode) -> Iterator[bytes]:
    """In chunks of bounded size, none of them empty."""
    stream.seek(0)
    if mode is CompareMode.EXACT:
        return text.chunks(stream)
    return filter(None, _lines(stream) if mode is CompareMode.LINES else _tokens(stream))


def _lines(stream: BinaryIO) -> Iterator[bytes]:
    """LF between lines, no blanks at their ends, and nothing after the last character."""
    end = content_end(stream)
    stream.seek(0)
    position = settled = 0
    for chunk in text.whole_line_end_chunks(stream):
        start, position = position, position + len(chunk)
        body = chunk[: max(end - start, 0)].rstrip(_BLANKS)
        if body:
            # Blanks count only if the line goes on after them. A run of them can be of any
            # length, so it is read again and not held.
            if settled < start and not body.lstrip(_BLANKS).startswith((b"\n", b"\r")):
                yield from chunks_between(stream, settled, start)
                stream.seek(position)
            settled = start + len(body)
            yield _without_end_blanks(text.with_lf(body))


def _without_end_blanks(lines: bytes) -> bytes:
    if not _has_end_blanks(lines):
        return lines
    # Most often it is one space, from a loop that prints one after each number.
    lines = lines.replace(b" \n", b"\n")
    if not _has_end_blanks(lines):
        return lines
    # Line by line, as a list of short lines takes a hundred times their size to join.
    stripped = bytearray()
    for line in io.BytesIO(lines):
        stripped += line.rstrip(b" \t\n") + b"\n" if line.endswith(b"\n") else line
    return bytes(stripped)


def _has_end_blanks(lines: bytes) -> bool:
    # Looking for one byte is many times quicker than looking for two.
    return b"\n" in lines and any(
        blank in lines and blank + b"\n" in lines for blank in (b" ", b"\t")
    )


def _tokens(stream: BinaryIO) -> Iterator[bytes]:
    """One token to a line."""
    started = in_gap = False
    for chunk in text.chunks(stream):
        if tokens := chunk.translate(_SPACE_TO_LF).strip():
            if started and (in_gap or chunk[:1].isspace()):
                yield b"\n"
            while b"\n\n" in tokens:
                tokens = tokens.replace(b"\n\n", b"\n")
            yield tokens
            started = True
        in_gap = chunk[-1:].isspace()
