"""Takes a run to its outcome: stores it, and explains its failure or checks its output."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, BinaryIO

from labjudge.cache.files import blob_of
from labjudge.cache.store import key_of
from labjudge.fileio.text import chunks
from labjudge.judging import run_cache
from labjudge.judging.build import Build
from labjudge.judging.execute import Run
from labjudge.judging.shared import Shared
from labjudge.model.errors import JudgeError
from labjudge.model.job import Check, Task
from labjudge.model.limits import KIB
from labjudge.model.result import JUDGE_ERROR_FEEDBACK, Outcome
from labjudge.model.stored import Blob
from labjudge.model.text import PREVIEW_BYTES, printable_lines, shortened
from labjudge.model.verdict import Verdict

if TYPE_CHECKING:
    from labjudge.judging.explain import Failure

# Below this, comparing again is quicker than looking the result up.
_CHECK_WORTH_CACHING_BYTES = 64 * KIB


def conclude(
    build: Build,
    task: Task,
    run: Run | run_cache.Recalled,
    shared: Shared,
    prove: Callable[[], None],
) -> Outcome:
    """`prove` may object before a fresh run that failed is held against the program."""
    report, output = run.report, run.output
    if isinstance(run, run_cache.Recalled):
        blob, cached = run.output_blob, True
    else:
        if not report.succeeded:
            prove()
            # Nobody will compare it, so only what is shown is worth keeping.
            output = io.BytesIO(_start_of(output))
        output.seek(0)
        blob, cached = blob_of(chunks(output)), False
        if run.is_settled:
            run_cache.remember(shared.cache, build, task, report, output, blob)

    exit_code = report.exit_code if task.check is None and report.ending == "exit" else None
    difference = ""
    if report.succeeded and task.check and build.program.is_tested:
        from labjudge.judging.suites.running import complaint_in

        difference = complaint_in(_start_of(output))
    elif report.succeeded and task.check:
        difference = _check(task.check, output, blob, shared)
    if difference or not report.succeeded:
        from labjudge.judging.explain import failure_of

        failure = failure_of(report, difference, task.limits, build)
        if failure.verdict is Verdict.TLE and isinstance(run, Run) and not run.is_settled:
            failure = replace(failure, message=f"{failure.message} (the machine was busy)")
        hint, output_key = _diagnose(build, task, failure, report.stderr, output, shared)
        return Outcome(
            task.case,
            failure.verdict,
            failure.message,
            failure.feedback,
            report.usage,
            cached,
            output_preview=_preview(_start_of(output)),
            stderr_preview=printable_lines(shortened(report.stderr, PREVIEW_BYTES)),
            hint=hint,
            output_key=output_key,
            exit_code=exit_code,
        )
    if task.check is None:
        shared.files.add_stream(output, blob)
    return Outcome(
        task.case,
        Verdict.AC,
        feedback=Verdict.AC.in_words,
        usage=report.usage,
        cached=cached,
        output=None if task.check else blob,
        exit_code=exit_code,
    )


def judge_error(case: str, error: Exception) -> Outcome:
    message = str(error)
    if not isinstance(error, JudgeError | OSError):
        import traceback

        place = traceback.extract_tb(error.__traceback__)[-1]
        message = f"a bug in labjudge: {error!r} in {place.name}, line {place.lineno}"
    return Outcome(case, Verdict.JE, printable_lines(message), JUDGE_ERROR_FEEDBACK)


def _check(check: Check, output: BinaryIO, output_blob: Blob, shared: Shared) -> str:
    """The first difference, or nothing if the output is right."""
    if output_blob == check.answer:
        return ""
    from labjudge.judging.compare import compare

    is_worth_caching = output_blob.size_bytes >= _CHECK_WORTH_CACHING_BYTES
    key = key_of("check", check, output_blob)
    if is_worth_caching and (known := shared.cache.get(key)) is not None:
        return known.decode()
    with shared.files.open(check.answer) as answer:
        difference = compare(answer, output, check.comparison) or ""
    if is_worth_caching:
        shared.cache.put(key, difference.encode())
    return difference


def _diagnose(
    build: Build, task: Task, failure: "Failure", stderr: bytes, output: BinaryIO, shared: Shared
) -> tuple[str, str]:
    """The hint and the output's key. The verdict is settled, and no fault here may change it."""
    hint = key = ""
    with suppress(Exception):
        from labjudge.judging.hints import gather, hint_for
        from labjudge.judging.hints.output_key import output_key

        if failure.verdict is Verdict.RTE:
            crash = gather.crash_of(build, task, stderr, failure.message, shared.files)
            hint = str(hint_for(crash) or "")
        elif failure.verdict is Verdict.WA and task.check and not build.program.is_tested:
            key = output_key(output, task.check.comparison)
            if wrong := gather.wrong_output_of(build, task, output, shared.files):
                hint = str(hint_for(wrong) or "")
    return hint, key


def _start_of(output: BinaryIO) -> bytes:
    output.seek(0)
    return output.read(PREVIEW_BYTES + 1)


def _preview(start: bytes) -> str:
    return printable_lines(start[:PREVIEW_BYTES]) + ("..." if len(start) > PREVIEW_BYTES else "")
