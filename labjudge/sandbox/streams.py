"""A program's standard input and output. Both live in memory.

No descriptor of a host file is ever handed over: even a read-only one can be reopened for
writing through /proc/self/fd.
"""

import fcntl
import os
import shutil
from typing import BinaryIO

_ALL_SEALS = fcntl.F_SEAL_WRITE | fcntl.F_SEAL_GROW | fcntl.F_SEAL_SHRINK | fcntl.F_SEAL_SEAL


def sealed_input(source: BinaryIO) -> BinaryIO:
    """A copy that nobody can alter."""
    file = os.fdopen(os.memfd_create("input", os.MFD_CLOEXEC | os.MFD_ALLOW_SEALING), "r+b")
    shutil.copyfileobj(source, file)
    file.seek(0)
    fcntl.fcntl(file, fcntl.F_ADD_SEALS, _ALL_SEALS)
    return file


def empty_output() -> BinaryIO:
    """A file and not a pipe, so that a program's CPU time does not depend on how we read."""
    return os.fdopen(os.memfd_create("output"), "r+b", buffering=0)
