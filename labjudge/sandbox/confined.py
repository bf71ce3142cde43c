"""A warm sandbox: one supervisor that runs one command after another."""

import os
import signal
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import BinaryIO

from labjudge.model.errors import JudgeError
from labjudge.model.limits import MIB, Limits, Usage
from labjudge.sandbox import policy
from labjudge.sandbox.channel import Channel, Reply, SupervisorGone, counted
from labjudge.sandbox.command import Command, Ending, RunReport, View
from labjudge.sandbox.folder import put_files, space_for, take_files
from labjudge.sandbox.layout import PROGRAM_FOLDER, SCRATCH, plan_root

_ENVIRONMENT = {
    "PATH": "/usr/local/bin:/usr/bin:/bin",
    "HOME": str(SCRATCH),
    "TMPDIR": str(SCRATCH),
    "USER": "nobody",
    "LANG": "C.UTF-8",
}
_STARVED_AFTER_WALL_LIMITS = 10

_HOW_TO_ENABLE = (
    "The namespaces sandbox needs Linux 5.14 or newer with user namespaces allowed. "
    "Ubuntu 24.04 and Docker block them by default: see docs/sandbox.md."
)


class Sandbox:
    """Use it from one thread; only `interrupt` may be called from another."""

    name = "namespaces"
    program_folder = PROGRAM_FOLDER

    def __init__(self, view: View) -> None:
        root = [field for e in plan_root(view) for field in (e.kind, e.source, e.path)]
        start = [*counted(root), policy.inherited_filter().hex()]
        self._channel = Channel()
        try:
            self._channel.ask(start)
        except SupervisorGone as error:
            self.close()
            raise JudgeError(f"{error}. {_HOW_TO_ENABLE}") from error

    def load_program(self, files: Mapping[str, bytes]) -> None:
        """Replaces what `program_folder` holds. Programs can read and run it, not change it."""
        with self._folder("program", space_for(files) + MIB) as folder_fd:
            put_files(folder_fd, files)

    def run(
        self,
        command: Command,
        stdin: BinaryIO,
        stdout: BinaryIO | None,
        files: Mapping[str, bytes],
    ) -> RunReport:
        """Runs in a fresh working directory that holds `files`.

        Without `stdout`, that stream joins standard error.
        """
        if not files:
            return self._run(command, stdin, stdout, _scratch_for(command, files), fresh=True)
        with self._run_among(command, stdin, stdout, files) as (report, _):
            return report

    def run_and_collect(
        self, command: Command, stdin: BinaryIO, files: Mapping[str, bytes]
    ) -> tuple[RunReport, dict[str, bytes]]:
        """As `run`, and returns the working directory's files if the command succeeded."""
        with self._run_among(command, stdin, None, files) as (report, folder_fd):
            if not report.succeeded:
                return report, {}
            return report, take_files(folder_fd, _scratch_for(command, files))

    def interrupt(self) -> None:
        """Ends what is running. The sandbox is of no use afterwards."""
        self._channel.interrupt()

    def close(self) -> None:
        self._channel.close()

    @contextmanager
    def _folder(self, kind: str, size_bytes: int) -> Iterator[int]:
        (fd,) = self._channel.ask([kind, size_bytes]).fds
        try:
            yield fd
        finally:
            os.close(fd)

    @contextmanager
    def _run_among(
        self, command: Command, stdin: BinaryIO, stdout: BinaryIO | None, files: Mapping[str, bytes]
    ) -> Iterator[tuple[RunReport, int]]:
        scratch_bytes = _scratch_for(command, files)
        with self._folder("scratch", scratch_bytes) as folder_fd:
            put_files(folder_fd, files)
            yield self._run(command, stdin, stdout, scratch_bytes, fresh=False), folder_fd

    def _run(
        self,
        command: Command,
        stdin: BinaryIO,
        stdout: BinaryIO | None,
        scratch_bytes: int,
        fresh: bool,
    ) -> RunReport:
        limits = command.limits
        may_fork = limits.processes > 1
        environment = {**_ENVIRONMENT, **command.environment}
        fields = [
            "run",
            scratch_bytes if fresh else 0,
            round((limits.cpu_seconds + command.cpu_grace_seconds) * 1e6),
            round(limits.wall_seconds * 1e6),
            round(limits.wall_seconds * _STARVED_AFTER_WALL_LIMITS * 1e6),
            limits.memory_bytes,
            limits.output_bytes,
            int(may_fork),
            *counted(policy.rlimits(command, scratch_bytes)),
            policy.run_filter(may_fork).hex(),
            *counted(command.argv),
            *counted(f"{name}={value}" for name, value in environment.items()),
        ]
        streams = [stdin] if stdout is None else [stdin, stdout]
        reply = self._channel.ask(fields, [stream.fileno() for stream in streams])
        output_bytes = 0 if stdout is None else os.fstat(stdout.fileno()).st_size
        return _read_report(reply, limits, output_bytes)


def _scratch_for(command: Command, files: Mapping[str, bytes]) -> int:
    return policy.scratch_bytes(command.limits) + space_for(files)


def _read_report(reply: Reply, limits: Limits, output_bytes: int) -> RunReport:
    status, errno, cpu_us, wall_us, memory_bytes, stderr_bytes, full = map(int, reply.words[1:])
    usage = Usage(cpu_us / 1e6, wall_us / 1e6, memory_bytes)
    exit_code = os.waitstatus_to_exitcode(status)

    # The supervisor only samples, so a program can pass a limit and end between two looks.
    ending = Ending(reply.words[0])
    if ending is Ending.EXIT:
        if usage.memory_bytes > limits.memory_bytes:
            ending = Ending.MEMORY
        elif output_bytes > limits.output_bytes or exit_code == -signal.SIGXFSZ:
            ending = Ending.OUTPUT
        elif usage.cpu_seconds > limits.cpu_seconds:
            ending = Ending.CPU

    stderr = reply.tail
    if stderr_bytes > len(stderr):
        half = len(stderr) // 2
        stderr = b"%s\n[...]\n%s" % (stderr[:half], stderr[half:])
    start_error = os.strerror(errno) if errno else None
    return RunReport(ending, exit_code, usage, stderr, start_error, bool(full))
