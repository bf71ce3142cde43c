"""Puts a difference into words."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

from labjudge.fileio import text
from labjudge.judging.compare.canonical import canonical
from labjudge.model.problem import CompareMode
from labjudge.model.text import printable

_CONTEXT_BYTES = 32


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
    stops_at_line_end = {expected.after[:1], got.after[:1]} == {b"", b"\n"}
    if mode is not CompareMode.EXACT and stops_at_line_end and got.before:
        # What differs is then the next line of the one that goes on.
        ended = _Place(got.line + 1, 0, b"", b"")
        if expected.after:
            expected, got = _place(canonical(answer, mode), answer_offset + 1), ended
        else:
            expected, got = ended, _place(canonical(output, mode), output_offset + 1)

    if mode is CompareMode.TOKENS:
        where = f"token {got.line}"
        if line := _line_of_token(output, got.line):
            where = f"line {line}, {where}"
    else:
        where = f"line {got.line}"
        if got.column > _CONTEXT_BYTES:
            where += f", column {got.column + 1}"
    return f"{where}: expected {_show(expected, mode)}, got {_show(got, mode)}"


def _place(chunks: Iterator[bytes], offset: int) -> _Place:
    line, column, before, after = 1, 0, b"", b""
    for chunk in chunks:
        passed, rest = chunk[:offset], chunk[offset:]
        offset -= len(passed)
        _, line_end, this_line = passed.rpartition(b"\n")
        if line_end:
            line, column, before = line + passed.count(b"\n"), 0, b""
        column += len(this_line)
        before = (before + this_line)[-_CONTEXT_BYTES:]
        after += rest[: _CONTEXT_BYTES + 1]
        if len(after) > _CONTEXT_BYTES:
            break
    return _Place(line, column, before, after[: _CONTEXT_BYTES + 1])


def _show(place: _Place, mode: CompareMode) -> str:
    if not place.before and not place.after:
        return "end of output"
    rest, line_end, _ = place.after.partition(b"\n")
    shown = place.before + rest[:_CONTEXT_BYTES]
    start = "..." if place.column > len(place.before) else ""
    end = "..." if len(rest) > _CONTEXT_BYTES else ""
    if mode is CompareMode.EXACT:
        words = printable(shown if end else shown + line_end)
        return f'{start}"{words}"{end}'
    if not shown:
        return "an empty line"
    words = printable(shown)
    return start + (f'"{words}"' if " " in words else words) + end


def _line_of_token(stream: BinaryIO, number: int) -> int | None:
    stream.seek(0)
    line, in_token = 1, False
    for chunk in map(text.with_lf, text.whole_line_end_chunks(stream)):
        # A token that goes on from the last chunk has been counted.
        number += in_token and not chunk[:1].isspace()
        pieces = chunk.split(None, number - 1)
        if len(pieces) == number:
            return line + chunk.count(b"\n", 0, len(chunk) - len(pieces[-1]))
        number -= len(pieces)
        line += chunk.count(b"\n")
        in_token = not chunk[-1:].isspace()
    return None
