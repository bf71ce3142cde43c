"""Does one job: builds the program, then runs and checks it case by case."""

import os
from collections.abc import Callable
from functools import partial

from labjudge.judging import run_cache
from labjudge.judging.build import build
from labjudge.judging.execute import Run, Runner, execute
from labjudge.judging.outcome import conclude, judge_error
from labjudge.judging.run_cache import Recalled
from labjudge.judging.score import stops
from labjudge.judging.workspace import Cancelled, Workspace
from labjudge.languages.toolchain import Toolchain
from labjudge.model.errors import SubmissionError
from labjudge.model.job import Built, CaseDone, Job, Program, Report, Task
from labjudge.model.limits import KIB
from labjudge.model.problem import StopRule
from labjudge.model.result import Outcome
from labjudge.model.text import printable_lines
from labjudge.model.verdict import Verdict

_BRIEF_TO_CHECK_BYTES = 16 * KIB


def do_job(job: Job, workspace: Workspace, worker_name: str, report: Report) -> None:
    """Raises Cancelled and nothing else: any other failure of ours is reported as a JE."""
    program = job.program
    version, failure, message = "", None, ""
    try:
        toolchain = workspace.shared.toolchain(program.language)
        version = toolchain.version
        prove = partial(_prove, program, toolchain, workspace)
        if program.is_tested:
            from labjudge.judging.suites.running import with_pytest

            toolchain = with_pytest(toolchain)
        built = build(program, toolchain, workspace, before_blaming=prove)
    except Cancelled:
        raise
    except SubmissionError as error:
        failure, message = Verdict.CE, printable_lines(str(error))
    except Exception as error:
        failure, message = Verdict.JE, judge_error("", error).message
    report(Built(job.id, failure, message, workspace.shared.sandbox, version, worker_name))
    if not failure:
        runner = Runner(built, workspace)
        try:
            _do_tasks(job, runner, workspace, prove, report)
        finally:
            runner.catch_up()


def _prove(program: Program, toolchain: Toolchain, workspace: Workspace) -> None:
    from labjudge.judging.prove import require_working

    require_working(program, toolchain, workspace)


def _do_tasks(
    job: Job, runner: Runner, workspace: Workspace, prove: Callable[[], None], report: Report
) -> None:
    shared = workspace.shared

    def finish(task: Task, run: Run | Recalled | Exception) -> Outcome:
        try:
            if isinstance(run, Exception):
                raise run
            with run.output:
                outcome = conclude(runner.build, task, run, shared, prove)
        except Cancelled:
            raise
        except Exception as error:
            outcome = judge_error(task.case, error)
        report(CaseDone(job.id, outcome))
        return outcome

    for task in job.tasks:
        workspace.check_cancelled()
        run: Run | Recalled | Exception
        try:
            recalled = (
                run_cache.recall(shared.cache, runner.build, task) if job.reuse_runs else None
            )
            run = recalled or execute(runner, task, shared.confirmed_slow)
        except Exception as error:
            run = error
        if job.stop_rule is StopRule.NEVER and isinstance(run, Run) and _is_brief_to_check(run):
            # For a tiny case that is half of the work, and the sandbox need not wait for it.
            runner.put_off(partial(finish, task, run))
            continue
        runner.catch_up()
        if stops(finish(task, run), job.stop_rule):
            return


def _is_brief_to_check(run: Run) -> bool:
    """A failed run is not: the toolchain may have to be proved, which takes the sandbox."""
    return run.report.succeeded and run.output.seek(0, os.SEEK_END) <= _BRIEF_TO_CHECK_BYTES
