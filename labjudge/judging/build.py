"""Builds a program in the sandbox, once for each distinct source."""

import io
import json
import re
import signal
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from labjudge.cache.store import key_of
from labjudge.judging.workspace import Slot, Workspace
from labjudge.languages import java
from labjudge.languages.language import Style, expand
from labjudge.languages.toolchain import Toolchain
from labjudge.model.errors import JudgeError, SubmissionError
from labjudge.model.job import Program
from labjudge.model.limits import GIB, KIB, MIB, Limits, size_in_words
from labjudge.model.text import printable_lines, shortened
from labjudge.sandbox.command import Command, Ending, RunReport

BUILD_LIMITS = Limits(cpu_seconds=30, memory_bytes=2 * GIB, output_bytes=512 * MIB, processes=512)

_LOG_BYTES = 8 * KIB
# At the start of a line, where a source's own words never stand.
_KILLED = re.compile(rb"^[\w+-]+: fatal error: Killed signal terminated program", re.MULTILINE)
# A source can make its compiler say these too, so they earn a second try and nothing more.
_MACHINE_TROUBLE = re.compile(
    rb"Killed signal|signal: 9|Cannot allocate memory|Resource temporarily unavailable"
)


@dataclass(frozen=True, slots=True)
class Build:
    key: str
    program: Program
    toolchain: Toolchain
    files: Mapping[str, bytes] = field(repr=False)
    """The program's own and what the build made of them."""
    main_class: str = ""


def build(
    program: Program,
    toolchain: Toolchain,
    workspace: Workspace,
    before_blaming: Callable[[], None] | None,
) -> Build:
    """Raises SubmissionError for a CE, once `before_blaming` has had its chance to object.

    Without that check the fault may be the toolchain's, so the CE is not kept.
    """
    shared = workspace.shared
    key = key_of("build", shared.sandbox, toolchain.fingerprint, BUILD_LIMITS, program)
    files = {file.name: shared.files.read(file.blob) for file in program.files}
    if toolchain.language.build:
        with shared.turn((key, before_blaming is None)):
            record = shared.stored_build(key)
            if record is None:
                report, made = compile_program(program, toolchain, files, workspace)
                error = _error_of(report)
                if error is not None and before_blaming:
                    before_blaming()
                record = _pack(error, made)
                if error is None or (before_blaming and not _load_could_explain(report)):
                    shared.store_build(key, record)
        error, made = _unpack(record)
        if error is not None:
            raise SubmissionError(error)
        files |= made
    is_java = toolchain.language.style is Style.JAVA
    return Build(
        key, program, toolchain, files, java.main_class(files, program.entry) if is_java else ""
    )


def compile_program(
    program: Program, toolchain: Toolchain, files: Mapping[str, bytes], workspace: Workspace
) -> tuple[RunReport, dict[str, bytes]]:
    """Returns the files that are new or changed."""
    values: dict[str, str | tuple[str, ...]] = {
        **toolchain.tools,
        "entry": program.entry,
        "flags": program.flags,
        # So that no file name can pass for an option.
        "sources": tuple(f"./{name}" for name in program.sources),
        "used": tuple(f"./{name}" for name in program.used),
    }
    argv = expand(toolchain.language.build, values)
    command = Command(argv, BUILD_LIMITS, toolchain.environment)

    def attempt(slot: Slot) -> tuple[RunReport, dict[str, bytes]]:
        # Or a source could include the last student's.
        slot.load("nothing", {})
        return slot.sandbox.run_and_collect(command, files)

    report, left = workspace.use(toolchain, attempt)
    if not report.succeeded and _load_could_explain(report):
        report, left = workspace.use(toolchain, attempt, alone=True)
    if report.start_error:
        raise JudgeError(f"{argv[0]} cannot be started in the sandbox: {report.start_error}")
    if report.ending is Ending.STARVED:
        raise JudgeError("the machine was too busy to finish compiling")
    if report.ending is Ending.EXIT and _was_killed(report):
        raise JudgeError("the compiler was killed from outside; the machine may be out of memory")
    return report, {name: content for name, content in left.items() if files.get(name) != content}


def _was_killed(report: RunReport) -> bool:
    return report.exit_code == -signal.SIGKILL or bool(
        report.exit_code and _KILLED.search(report.stderr)
    )


def _load_could_explain(report: RunReport) -> bool:
    if report.ending is Ending.EXIT:
        return report.exit_code < 0 or bool(_MACHINE_TROUBLE.search(report.stderr))
    return report.ending is Ending.STARVED


def _error_of(report: RunReport) -> str | None:
    if report.succeeded:
        return None
    cause = {
        Ending.CPU: f"compiling took more than {BUILD_LIMITS.cpu_seconds:g} s of CPU time",
        Ending.WALL: f"the compiler sat idle until the limit of {BUILD_LIMITS.wall_seconds:g} s",
        Ending.MEMORY: f"compiling needed more than {size_in_words(BUILD_LIMITS.memory_bytes)}",
        Ending.OUTPUT: f"compiling wrote more than {size_in_words(BUILD_LIMITS.output_bytes)}",
        Ending.FILES: "compiling filled its working directory with files",
    }.get(report.ending, "")
    log = printable_lines(shortened(report.stderr, _LOG_BYTES)).rstrip()
    return f"{cause}\n{log}".strip("\n") or f"the compiler failed with code {report.exit_code}"


def _pack(error: str | None, made: Mapping[str, bytes]) -> bytes:
    sizes = {name: len(content) for name, content in made.items()}
    return b"".join([json.dumps([error, sizes]).encode(), b"\n", *made.values()])


def _unpack(record: bytes) -> tuple[str | None, dict[str, bytes]]:
    stream = io.BytesIO(record)
    error, sizes = json.loads(stream.readline())
    return error, {name: stream.read(size) for name, size in sizes.items()}
