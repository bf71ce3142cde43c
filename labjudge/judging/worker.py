"""Does one job: builds the program, then runs and checks it case by case."""

import io
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from labjudge.cache.files import blob_of
from labjudge.cache.store import key_of
from labjudge.fileio.text import chunks
from labjudge.judging import run_cache
from labjudge.judging.build import build
from labjudge.judging.execute import Runner, execute
from labjudge.judging.explain import failure_of, wrong_output
from labjudge.judging.prove import require_working
from labjudge.judging.score import stops
from labjudge.judging.student_view import JUDGE_ERROR_FEEDBACK
from labjudge.judging.workspace import Cancelled, Workspace
from labjudge.model.errors import JudgeError, SubmissionError
from labjudge.model.job import Built, CaseDone, Check, Job, Report, Task
from labjudge.model.limits import KIB
from labjudge.model.result import Outcome
from labjudge.model.stored import Blob
from labjudge.model.text import PREVIEW_BYTES, printable_lines, shortened
from labjudge.model.verdict import Verdict

# Below this, comparing again is quicker than looking the result up.
_CHECK_WORTH_CACHING_BYTES = 64 * KIB


def do_job(job: Job, workspace: Workspace, worker_name: str, report: Report) -> None:
    """Raises Cancelled and nothing else: any other failure of ours is reported as a JE."""
    program = job.program
    version, failure, message = "", None, ""
    try:
        toolchain = workspace.shared.toolchain(program.language)
        version = toolchain.version
        prove = partial(require_working, program, toolchain, workspace)
        built = build(program, toolchain, workspace, before_blaming=prove)
    except Cancelled:
        raise
    except SubmissionError as error:
        failure, message = Verdict.CE, printable_lines(str(error))
    except Exception as error:
        failure, message = Verdict.JE, _our_fault(error)
    report(Built(job.id, failure, message, workspace.shared.sandbox, version, worker_name))
    if failure:
        return

    runner = Runner(built, workspace)
    for task in job.tasks:
        workspace.check_cancelled()
        try:
            outcome = _do_task(runner, task, workspace, job.reuse_runs, prove)
        except Cancelled:
            raise
        except Exception as error:
            outcome = Outcome(task.case, Verdict.JE, _our_fault(error), JUDGE_ERROR_FEEDBACK)
        report(CaseDone(job.id, outcome))
        if stops(outcome, job.stop_rule):
            return


def _our_fault(error: Exception) -> str:
    if isinstance(error, JudgeError | OSError):
        return printable_lines(str(error))
    import traceback

    place = traceback.extract_tb(error.__traceback__)[-1]
    return printable_lines(f"a bug in labjudge: {error!r} in {place.name}, line {place.lineno}")


def _do_task(
    runner: Runner, task: Task, workspace: Workspace, reuse_runs: bool, prove: Callable[[], None]
) -> Outcome:
    shared, built = workspace.shared, runner.build
    key = run_cache.run_key(built, task)
    recalled = run_cache.recall(shared.cache, key) if reuse_runs else None
    run = recalled or execute(runner, task, shared.confirmed_slow)
    with run.output:
        output = run.output
        failure = failure_of(run.report, task.limits, built)
        if isinstance(run, run_cache.Recalled):
            blob = run.output_blob
        else:
            if failure:
                prove()
                # Nobody will compare it, so only what is shown is worth keeping.
                output = io.BytesIO(_start_of(output))
            output.seek(0)
            blob = blob_of(chunks(output))
            if run.is_settled:
                run_cache.remember(shared.cache, key, run.report, output, blob)

        if not failure and task.check:
            difference = _check(task.check, output, blob, workspace)
            if difference:
                failure = wrong_output(difference, run.report, task.limits, built)
        if failure:
            return Outcome(
                task.case,
                failure.verdict,
                failure.message,
                failure.feedback,
                run.report.usage,
                cached=recalled is not None,
                output_preview=_preview(_start_of(output)),
                stderr_preview=printable_lines(shortened(run.report.stderr, PREVIEW_BYTES)),
            )
        if task.check is None:
            shared.files.add_stream(output, blob)
        return Outcome(
            task.case,
            Verdict.AC,
            feedback=Verdict.AC.in_words,
            usage=run.report.usage,
            cached=recalled is not None,
            output=None if task.check else blob,
        )


def _check(check: Check, output: BinaryIO, output_blob: Blob, workspace: Workspace) -> str:
    """The first difference, or nothing if the output is right."""
    if output_blob == check.answer:
        return ""
    from labjudge.judging.compare import compare

    shared = workspace.shared
    is_worth_caching = output_blob.size_bytes >= _CHECK_WORTH_CACHING_BYTES
    key = key_of("check", check, output_blob)
    if is_worth_caching and (known := shared.cache.get(key)) is not None:
        return known.decode()
    with shared.files.open(check.answer) as answer:
        difference = compare(answer, output, check.comparison) or ""
    if is_worth_caching:
        shared.cache.put(key, difference.encode())
    return difference


def _start_of(output: BinaryIO) -> bytes:
    output.seek(0)
    return output.read(PREVIEW_BYTES + 1)


def _preview(start: bytes) -> str:
    return printable_lines(start[:PREVIEW_BYTES]) + ("..." if len(start) > PREVIEW_BYTES else "")
