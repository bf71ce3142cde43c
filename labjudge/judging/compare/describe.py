"""Puts a difference into words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import BinaryIO

from labjudge.fileio import text
from labjudge.judging.compare.canonical import canonical
from labjudge.model.problem import CompareMode
from labjudge.model.text import excerpt

_CONTEXT_BYTES = 32
# Enough more to finish a character, and to tell whether the line goes on.
_KEPT_BYTES = _CONTEXT_BYTES + 4
# With white space as " " and all else as "x", tokens can be counted without a list of them.
_SHAPES = b"".join(b" " if bytes([byte]).isspace() else b"x" for byte in range(256))


@dataclass(frozen=True, slots=True)
class _Place:
    """An offset in a canonical stream, and what is on its line."""

    line: int
    column: int
    before: bytes
    after: bytes
    """It runs on past the line's end, and is empty only at the end of the stream."""


def describe(
    answer: BinaryIO, output: BinaryIO, mode: CompareMode, answer_offset: int, output_offset: int
) -> str:
    expected = _place(canonical(answer, mode), answer_offset)
    got = _place(canonical(output, mode), output_offset)
    if mode is not CompareMode.EXACT and {expected.after[:1], got.after[:1]} == {b"", b"\n"}:
        # Empty lines at the end are allowed, so what differs is the next line with text on it.
        if expected.after:
            expected = _place(canonical(answer, mode), answer_offset, skip_line_ends=True)
            got = _Place(expected.line, 0, b"", b"")
        else:
            got = _place(canonical(output, mode), output_offset, skip_line_ends=True)
            expected = _Place(got.line, 0, b"", b"")

    if mode is CompareMode.TOKENS:
        where = f"token {got.line}"
        if line := _line_of_token(output, got.line):
            where = f"line {line}, {where}"
    else:
        where = f"line {got.line}"
        if got.column > _CONTEXT_BYTES:
            where += f", column {got.column + 1}"
    return f"{where}: expected {_show(expected, mode)}, got {_show(got, mode)}"


def _place(chunks: Iterator[bytes], offset: int, skip_line_ends: bool = False) -> _Place:
    line, column, before, after = 1, 0, b"", b""
    for chunk in chunks:
        rest = chunk[offset:]
        if skip_line_ends and not after:
            rest = rest.lstrip(b"\n")
        passed = chunk[: len(chunk) - len(rest)]
        offset = max(offset - len(chunk), 0)
        _, line_end, this_line = passed.rpartition(b"\n")
        if line_end:
            line, column, before = line + passed.count(b"\n"), 0, b""
        column += len(this_line)
        before = (before + this_line)[-_KEPT_BYTES:]
        after += rest[:_KEPT_BYTES]
        if len(after) >= _KEPT_BYTES:
            break
    return _Place(line, column, before, after[:_KEPT_BYTES])


def _show(place: _Place, mode: CompareMode) -> str:
    if not place.before and not place.after:
        return "end of output"
    rest, line_end, _ = place.after.partition(b"\n")
    is_exact = mode is CompareMode.EXACT
    line = place.before + rest + (line_end if is_exact else b"")
    if not line:
        return "an empty line"
    middle = len(place.before)
    start, stop = max(middle - _CONTEXT_BYTES, 0), middle + _CONTEXT_BYTES
    return excerpt(line, start, stop, always_quoted=is_exact)


def _line_of_token(stream: BinaryIO, number: int) -> int | None:
    stream.seek(0)
    line, shape = 1, b" "
    for chunk in map(text.with_lf, text.whole_line_end_chunks(stream)):
        # The byte before the chunk tells whether its first token has been counted.
        shape = shape[-1:] + chunk.translate(_SHAPES)
        starts = shape.count(b" x")
        if number <= starts:
            start = next(islice(re.finditer(b" x", shape), number - 1, None)).start()
            return line + chunk.count(b"\n", 0, start)
        number -= starts
        line += chunk.count(b"\n")
    return None
