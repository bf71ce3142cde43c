"""Recognises most right outputs at little more than the cost of reading them."""

import io
from collections.abc import Iterator
from typing import BinaryIO

from labjudge.judging.compare.streams import chunks_between, content_end, first_difference


def is_same_text(answer: BinaryIO, output: BinaryIO) -> bool:
    """True if they differ at most in line-end style and in white space at the very end."""
    answer_end, output_end = content_end(answer), content_end(output)

    def contents() -> tuple[Iterator[bytes], Iterator[bytes]]:
        return chunks_between(answer, 0, answer_end), chunks_between(output, 0, output_end)

    if answer_end == output_end and first_difference(*contents()) is None:
        return True
    return first_difference(*map(_with_lf, contents())) is None


def _with_lf(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """The last chunk must not end in a CR, which would be held back in case an LF follows."""
    # On short lines this is three times as fast as bytes.replace. Latin-1 is a plain copy.
    decoder = io.IncrementalNewlineDecoder(None, translate=True)
    is_holding = False
    for chunk in chunks:
        if is_holding or b"\r" in chunk:
            yield decoder.decode(chunk.decode("latin-1")).encode("latin-1")
        else:
            yield chunk
        is_holding = chunk.endswith(b"\r")
