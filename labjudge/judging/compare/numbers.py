"""Comparison with a tolerance."""

import decimal
import math
import re
from collections.abc import Iterator
from itertools import zip_longest

from labjudge.judging.compare.streams import shared_length

_MAX_NUMBER_BYTES = 1024
# A list of pieces takes up to a hundred times the memory of their text.
_SPLIT_BYTES = 8192
# The look-arounds keep the pieces of an overlong token from passing for numbers.
_PIECE = re.compile(
    rb"(?<!\S)(\S{1,%d})(?!\S)|(\S{1,%d}|\s)" % (_MAX_NUMBER_BYTES, _MAX_NUMBER_BYTES)
)
# Narrower than float(), which would also take inf, nan and 1_000.
_NUMBER = re.compile(rb"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?")
_EXACT = decimal.Context(prec=4 * _MAX_NUMBER_BYTES, traps=[])

Piece = tuple[bytes, bytes]
"""A whole token that is short enough to be a number, or else some other text. One is empty."""


def first_intolerable(
    answer: Iterator[bytes], output: Iterator[bytes], tolerance: float
) -> tuple[int, int] | None:
    """The offsets in two canonical streams at which they part by more than the tolerance."""
    answer_offset = output_offset = 0
    for expected, got in zip_longest(_pieces(answer), _pieces(output), fillvalue=(b"", b"")):
        if expected != got and not is_close(expected[0], got[0], tolerance):
            shared = shared_length(b"".join(expected), b"".join(got))
            return answer_offset + shared, output_offset + shared
        answer_offset += len(expected[0] or expected[1])
        output_offset += len(got[0] or got[1])
    return None


def _pieces(chunks: Iterator[bytes]) -> Iterator[Piece]:
    # The last piece may go on in the next chunk. It is kept with the byte before it, which
    # tells whether it starts a token.
    held = b" "
    for chunk in chunks:
        for start in range(0, len(chunk), _SPLIT_BYTES):
            data = held + chunk[start : start + _SPLIT_BYTES]
            pieces = _PIECE.findall(data, 1)
            last = b"".join(pieces.pop())
            held = data[-len(last) - 1 :]
            yield from pieces
    yield from _PIECE.findall(held, 1)


def is_close(expected: bytes, got: bytes, tolerance: float) -> bool:
    if not (_NUMBER.fullmatch(expected) and _NUMBER.fullmatch(got)):
        return False
    a, b = float(expected), float(got)
    allowed = tolerance * max(1.0, abs(a))
    margin = allowed - abs(a - b)
    if math.isfinite(margin) and abs(margin) > 1e-14 * max(1.0, abs(a), abs(b)):
        return margin > 0
    # On the edge, as 0.500001 is for 0.5 within 1e-6, binary rounding must not decide.
    with decimal.localcontext(_EXACT) as context:
        x, y = context.create_decimal(expected.decode()), context.create_decimal(got.decode())
        if not (x.is_finite() and y.is_finite()):
            return False
        return abs(x - y) <= decimal.Decimal(repr(tolerance)) * max(decimal.Decimal(1), abs(x))
