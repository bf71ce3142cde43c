"""Compares an output with its answer: on bytes, in bounded memory and linear time.

Each mode turns a stream into a canonical one, and two canonical streams must be equal. Only
after a difference has been found are they read again, to put it into words.
"""

from typing import BinaryIO

from labjudge.judging.compare.canonical import canonical
from labjudge.judging.compare.describe import describe
from labjudge.judging.compare.numbers import first_intolerable
from labjudge.judging.compare.shortcut import is_same_text
from labjudge.judging.compare.streams import first_difference
from labjudge.model.problem import CompareMode, Comparison


def compare(answer: BinaryIO, output: BinaryIO, comparison: Comparison) -> str | None:
    """None if the output is right, else its first difference. The streams must be seekable."""
    mode = comparison.mode
    if mode is not CompareMode.EXACT and is_same_text(answer, output):
        return None
    offset = first_difference(canonical(answer, mode), canonical(output, mode))
    if offset is None:
        return None
    offsets: tuple[int, int] | None = (offset, offset)
    if comparison.tolerance is not None:
        streams = canonical(answer, mode), canonical(output, mode)
        offsets = first_intolerable(*streams, comparison.tolerance)
    return None if offsets is None else describe(answer, output, mode, *offsets)
