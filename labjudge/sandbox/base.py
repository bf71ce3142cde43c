"""What every sandbox offers."""

from collections.abc import Callable, Mapping
from typing import BinaryIO, Protocol

from labjudge.model.errors import JudgeError
from labjudge.sandbox.command import Command, RunReport

Chore = Callable[[], object]


class SandboxGone(JudgeError):
    """The sandbox died or was interrupted. Another one may well succeed."""


class Sandbox(Protocol):
    """Runs one command after another. Only `interrupt` may be called from a second thread."""

    @property
    def program_folder(self) -> str: ...

    def load_program(self, files: Mapping[str, bytes]) -> None:
        """Replaces what `program_folder` holds."""

    def run(
        self, command: Command, stdin: BinaryIO, files: Mapping[str, bytes], meanwhile: Chore
    ) -> tuple[RunReport, BinaryIO]:
        """Runs on a copy of `stdin`, in a fresh working directory that holds `files`.

        `meanwhile` is called once the program is under way. It must be brief and raise nothing.
        Returns the standard output too, for the caller to close.
        """

    def run_and_collect(
        self, command: Command, files: Mapping[str, bytes]
    ) -> tuple[RunReport, dict[str, bytes]]:
        """Runs with no input, and with standard output joined to standard error.

        Returns the working directory's files if the command succeeded.
        """

    def interrupt(self) -> None:
        """Ends what is running. The sandbox is of no use afterwards."""

    def close(self) -> None: ...
