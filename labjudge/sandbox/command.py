"""What a sandbox is asked to run, and what it reports."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from labjudge.model.limits import Limits, Usage


@dataclass(frozen=True, slots=True)
class View:
    """What of the host a sandbox shows, beyond the system's own programs and libraries."""

    shown: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    """Kept out of sight even where they lie inside something that is shown."""


@dataclass(frozen=True, slots=True)
class Command:
    argv: tuple[str, ...]
    limits: Limits
    environment: Mapping[str, str] = field(default_factory=dict)
    runtime_threads: int = 0
    """Threads that the language starts for itself. They do not count as the program's."""
    cpu_grace_seconds: float = 0.0
    """How long the program may run on past its CPU limit, to learn by how much it misses."""


class Ending(StrEnum):
    EXIT = "exit"
    """The program ended by itself, well or not, within every limit."""
    CPU = "cpu"
    WALL = "wall"
    MEMORY = "memory"
    OUTPUT = "output"
    STARVED = "starved"
    """The machine was too busy to give the program its time. Says nothing of the program."""


@dataclass(frozen=True, slots=True)
class RunReport:
    ending: Ending
    exit_code: int
    """As in `subprocess`: negative for the signal that ended the program."""
    usage: Usage
    stderr: bytes
    """The start and the end, where there was too much."""
    start_error: str | None = None
    """Why the command could not be executed at all."""
    scratch_was_full: bool = False

    @property
    def succeeded(self) -> bool:
        return self.ending is Ending.EXIT and self.exit_code == 0
