"""Runs a built program on one input, and decides whether the measurement can be trusted."""

import signal
from dataclasses import dataclass, replace
from typing import BinaryIO

from labjudge.judging.build import Build
from labjudge.judging.workspace import Slot, Workspace
from labjudge.languages.language import Style, expand
from labjudge.model.errors import JudgeError
from labjudge.model.job import Task
from labjudge.model.limits import GIB, KIB, MIB, Limits
from labjudge.sandbox.base import Chore
from labjudge.sandbox.command import Command, Ending, RunReport

CPU_GRACE = 0.5
"""A program may run this much past its limit. If it ends in that time, its TLE is borderline."""

_CROWDED_WALL_RATIO = 1.25
_MOST_RERUNS, _FAR_OVER_TO_CONFIRM = 6, 3
_MAX_STACK_BYTES = GIB  # The most that the JVM accepts.


@dataclass(frozen=True, slots=True)
class Run:
    report: RunReport
    output: BinaryIO
    """The caller closes it."""
    is_settled: bool = True
    """False where load on the machine may have shaped the report."""
    had_strangers: bool = False
    """Looked for only after a TLE."""


class Runner:
    """Runs one build, case after case."""

    def __init__(self, build: Build, workspace: Workspace) -> None:
        self.build, self._workspace = build, workspace
        self._commands: dict[tuple[Limits, str], Command] = {}
        self._chore: Chore | None = None
        self._data_files = _data_files(build)

    def put_off(self, chore: Chore) -> None:
        """Until the next program is under way, or until `catch_up` if that comes first."""
        self.catch_up()
        self._chore = chore

    def catch_up(self) -> None:
        chore, self._chore = self._chore, None
        if chore:
            chore()

    def once(self, task: Task, alone: bool) -> Run:
        build, store = self.build, self._workspace.shared.files
        files = self._data_files | {file.name: store.read(file.blob) for file in task.files}

        def attempt(slot: Slot) -> Run:
            slot.load(build.key, build.files)
            key = task.limits, slot.sandbox.program_folder
            if key not in self._commands:
                self._commands[key] = _command(build, *key)
            command = self._commands[key]
            if task.args:
                command = replace(command, argv=command.argv + task.args)
            with store.open(task.input) as stdin:
                if build.program.is_tested:
                    run = self._run_test(slot, command, stdin, files)
                else:
                    run = Run(*slot.sandbox.run(command, stdin, files, self.catch_up))
            if run.report.ending is Ending.CPU:
                return replace(run, had_strangers=self._workspace.shared.gate.has_strangers())
            return run

        return self._workspace.use(build.toolchain, attempt, alone)

    def _run_test(
        self, slot: Slot, command: Command, stdin: BinaryIO, files: dict[str, bytes]
    ) -> Run:
        from labjudge.judging.suites.running import with_time_to_start, without_start

        limit_seconds = command.limits.cpu_seconds
        stop_seconds = limit_seconds * (1 + CPU_GRACE)
        command = with_time_to_start(replace(command, argv=(*command.argv, str(stop_seconds))))
        report, output = slot.sandbox.run(command, stdin, files, self.catch_up)
        return Run(*without_start(report, output, limit_seconds, stop_seconds))


def _data_files(build: Build) -> dict[str, bytes]:
    """They are copied to the working directory, so that a program can open or rewrite them."""
    program, language = build.program, build.toolchain.language
    if program.is_tested:
        from labjudge.judging.suites.running import working_files

        return working_files(build)
    return {
        file.name: build.files[file.name]
        for file in program.files
        if not language.is_code(file.name) and file.name != program.entry
    }


def execute(runner: Runner, task: Task, confirmed_slow: set[str]) -> Run:
    """A failure that load could explain is run again alone, and the last run counts."""
    build = runner.build
    run = runner.once(task, alone=False)
    is_doubtful = _is_borderline(run.report, task) or _was_disturbed(run.report, task)
    # Far over the limit: when one such run has been confirmed, the next is believed.
    if is_doubtful or (_was_crowded(run) and build.key not in confirmed_slow):
        run = _rerun(runner, task, run, confirmed_slow)
    elif _was_crowded(run):
        run = replace(run, is_settled=False)

    if run.report.ending is Ending.STARVED:
        run.output.close()
        raise JudgeError("the machine was too busy to give the program its time")
    if run.report.start_error and build.toolchain.language.style is not Style.EXECUTABLE:
        run.output.close()
        raise JudgeError(f"the program cannot be started in the sandbox: {run.report.start_error}")
    return run


def _rerun(runner: Runner, task: Task, run: Run, confirmed_slow: set[str]) -> Run:
    """Only our own workers can be made to wait. While strangers are in the way, it tries again."""
    far_over = 0
    for _ in range(_MOST_RERUNS):
        run.output.close()
        run = runner.once(task, alone=True)
        is_crowded = _was_crowded(run)
        if not is_crowded:
            is_slow = run.report.ending is Ending.CPU
            break
        far_over += not _is_borderline(run.report, task)
        if is_slow := far_over == _FAR_OVER_TO_CONFIRM:
            break
    if is_slow:
        confirmed_slow.add(runner.build.key)
    in_doubt = is_crowded or _was_disturbed(run.report, task)
    return replace(run, is_settled=not in_doubt)


def _is_borderline(report: RunReport, task: Task) -> bool:
    stop_seconds = task.limits.cpu_seconds * (1 + CPU_GRACE)
    return report.ending is Ending.CPU and report.usage.cpu_seconds < stop_seconds


def _was_crowded(run: Run) -> bool:
    usage = run.report.usage
    waited = usage.wall_seconds > _CROWDED_WALL_RATIO * usage.cpu_seconds
    return run.report.ending is Ending.CPU and (waited or run.had_strangers)


def _was_disturbed(report: RunReport, task: Task) -> bool:
    if report.ending is Ending.WALL:
        # Sleep is only sampled, and least well on a busy machine.
        return report.usage.wall_seconds > _CROWDED_WALL_RATIO * task.limits.wall_seconds
    # A SIGKILL that we did not send is most likely the kernel's, on a machine out of memory.
    killed = report.ending is Ending.EXIT and report.exit_code == -signal.SIGKILL
    return killed or report.ending is Ending.STARVED


def _command(build: Build, limits: Limits, program_folder: str) -> Command:
    language = build.toolchain.language
    memory_bytes, overhead_bytes = limits.memory_bytes, language.memory_overhead_bytes
    values: dict[str, str | tuple[str, ...]] = {
        **build.toolchain.tools,
        "program": program_folder,
        "entry": build.program.entry,
        "main_class": build.main_class,
        "flags": build.program.flags,
        "memory_mib": str(memory_bytes // MIB),
        "heap_mib": str((memory_bytes + overhead_bytes // 4) // MIB + 1),
        "stack_kib": str(min(memory_bytes, _MAX_STACK_BYTES) // KIB),
    }
    return Command(
        expand(language.run, values),
        replace(limits, memory_bytes=memory_bytes + overhead_bytes),
        build.toolchain.environment,
        runtime_threads=language.threads,
        cpu_grace_seconds=limits.cpu_seconds * CPU_GRACE,
    )
