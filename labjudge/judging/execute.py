"""Runs a built program on one input, and decides whether the measurement can be trusted."""

import signal
import time
from dataclasses import replace

from labjudge.judging.build import Build
from labjudge.judging.cast import CPU_GRACE, Cast, Player
from labjudge.judging.kinds import kind_of
from labjudge.judging.kinds.records import Run, Stage
from labjudge.judging.workspace import Slot
from labjudge.languages.language import Style
from labjudge.model.errors import JudgeError
from labjudge.model.job import Task
from labjudge.sandbox.base import Chore
from labjudge.sandbox.command import Ending, RunReport

_CROWDED_WALL_RATIO = 1.25
_MOST_RERUNS, _FAR_OVER_TO_CONFIRM = 6, 3
_TERMINATED = (-signal.SIGTERM, 128 + signal.SIGTERM)
"""As every process is when its machine or service is stopped. The JVM exits with the second."""


class Runner:
    """Runs one build, case after case."""

    def __init__(self, build: Build, cast: Cast) -> None:
        self.build, self.cast = build, cast
        self._player = Player(build, cast.workspace)
        self._chore: Chore | None = None

    def put_off(self, chore: Chore) -> None:
        """Until the next program is under way, or until `catch_up` if that comes first."""
        self.catch_up()
        self._chore = chore

    def catch_up(self) -> None:
        chore, self._chore = self._chore, None
        if chore:
            chore()

    def once(self, task: Task, alone: bool) -> Run:
        workspace, kind = self.cast.workspace, kind_of(self.build.program, task)
        if task.procedure.interactor:
            self.cast.referee(task.procedure.interactor)

        def attempt(slot: Slot) -> Run:
            run = kind.run(Stage(task, self._player, slot, self.cast, self.catch_up))
            if run.report.ending is Ending.CPU:
                return replace(run, had_strangers=workspace.shared.gate.has_strangers())
            return run

        started_at = time.monotonic()
        run = workspace.use(self.build.toolchain, attempt, alone)
        # This process holds a dialogue's pipes, so the program may have been waiting for us.
        has_waited = run.talk and not run.report.succeeded
        if has_waited and workspace.shared.gate.was_frozen_since(started_at):
            run.output.close()
            return workspace.use(self.build.toolchain, attempt, alone)
        return run


def execute(runner: Runner, task: Task, confirmed_slow: set[str]) -> Run:
    """A failure that load could explain is run again alone, and the last run counts."""
    build = runner.build
    run = runner.once(task, alone=False)
    is_doubtful = _is_borderline(run.report, task) or _was_disturbed(run, task)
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
    in_doubt = is_crowded or _was_disturbed(run, task)
    return replace(run, is_settled=not in_doubt)


def _is_borderline(report: RunReport, task: Task) -> bool:
    stop_seconds = task.limits.cpu_seconds * (1 + CPU_GRACE)
    return report.ending is Ending.CPU and report.usage.cpu_seconds < stop_seconds


def _was_crowded(run: Run) -> bool:
    usage = run.report.usage
    waited = usage.wall_seconds - run.excused_seconds > _CROWDED_WALL_RATIO * usage.cpu_seconds
    return run.report.ending is Ending.CPU and (waited or run.had_strangers)


def _was_disturbed(run: Run, task: Task) -> bool:
    report = run.report
    if report.ending is Ending.WALL:
        # Sleep is only sampled, and least well on a busy machine.
        own_seconds = report.usage.wall_seconds - run.excused_seconds
        return own_seconds > _CROWDED_WALL_RATIO * task.limits.wall_seconds
    was_terminated = report.ending is Ending.EXIT and report.exit_code in _TERMINATED
    return was_terminated or report.load_may_have_ended_it
