"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    FINE = 0
    REJECTED = 1
    """Not accepted, or a check found something."""
    BAD_INPUT = 2
    JUDGE_FAILED = 3
