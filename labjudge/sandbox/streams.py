"""A confined program's standard input and output. Both live in memory.

No descriptor of a host file is ever handed over: even a read-only one can be reopened for
writing through /proc/self/fd.
"""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

from labjudge.fileio.text import chunks


@contextmanager
def sealed_input(source: BinaryIO) -> Iterator[int]:
    """The descriptor of a copy that nobody can alter."""
    fd = os.memfd_create("input", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING)
    try:
        offset = 0
        for chunk in chunks(source):
            if os.pwrite(fd, chunk, offset) < len(chunk):
                raise OSError("there is no room for the input in memory")
            offset += len(chunk)
        seals = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_SEAL
        fcntl.fcntl(fd, fcntl.F_ADD_SEALS, seals)
        yield fd
    finally:
        os.close(fd)


def empty_output() -> BinaryIO:
    """A file and not a pipe, so that a program's CPU time does not depend on how we read."""
    return os.fdopen(os.memfd_create("output"), "r+b", buffering=0)
