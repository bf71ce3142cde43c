"""Runs one pytest test as a case, and charges the submission for its own time only."""

import importlib.util
import io
import json
import signal
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from labjudge.judging.build import Build
from labjudge.judging.cast import CPU_GRACE
from labjudge.judging.kinds.records import ACCEPTED, Hearing, Ruling, Run, Stage
from labjudge.judging.suites.program import FOLDER
from labjudge.languages.toolchain import Toolchain
from labjudge.model.errors import JudgeError
from labjudge.model.limits import MIB
from labjudge.model.text import PREVIEW_BYTES, printable
from labjudge.sandbox.command import Command, Ending, RunReport

_PACKAGES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
_OVERHEAD_BYTES = 64 * MIB
_USUAL_START_SECONDS, _LONGEST_START_SECONDS = 1, 10
_COMPLAINT_CHARACTERS = 300


def with_pytest(python: Toolchain) -> Toolchain:
    """Python, starting `inside.py`, with the judge's own pytest in view and nothing beside it."""
    origins = {}
    for name in _PACKAGES:
        spec = importlib.util.find_spec(name)
        if spec is None or spec.origin is None:
            raise JudgeError(f"pytest's {name} is missing; install labjudge again")
        origins[name] = Path(spec.origin)
    shown = [path.parent if path.stem == "__init__" else path for path in origins.values()]
    words = [word.replace("{entry}", f"{FOLDER}/inside.py") for word in python.language.run]
    packages = json.dumps({name: str(path) for name, path in origins.items()})
    language = replace(
        python.language,
        run=(*words, "{entry}"),
        environment={**python.language.environment, "PYTEST_PACKAGES": packages},
        memory_overhead_bytes=_OVERHEAD_BYTES,
    )
    stamps = [(str(path), path.stat().st_mtime_ns) for path in origins.values()]
    fingerprint = repr((python.fingerprint, stamps))
    return replace(
        python, language=language, shown=(*python.shown, *shown), fingerprint=fingerprint
    )


def working_files(build: Build) -> dict[str, bytes]:
    """As in the problem's folder with the submission put in it, but without the tests' code."""
    names = (file.name for file in build.program.files)
    return {
        name.removeprefix(f"{FOLDER}/"): build.files[name]
        for name in names
        if not (name.startswith(FOLDER) and name.endswith(".py"))
    }


def run(stage: Stage) -> Run:
    task, limit_seconds = stage.task, stage.task.limits.cpu_seconds
    stop_seconds = limit_seconds * (1 + CPU_GRACE)
    command = stage.player.command(stage.slot, task.limits, (*task.args, str(stop_seconds)))
    report, output = stage.slot.sandbox.run(
        _with_time_to_start(command), io.BytesIO(), stage.player.files(task), stage.meanwhile
    )
    return Run(*without_start(report, output, limit_seconds, stop_seconds))


def rule(hearing: Hearing) -> Ruling:
    if hearing.task.check is None:
        return ACCEPTED
    hearing.run.output.seek(0)
    complaint = complaint_in(hearing.run.output.read(PREVIEW_BYTES))
    return Ruling(not complaint, complaint)


def _with_time_to_start(command: Command) -> Command:
    """`inside.py` keeps the real limit. The sandbox's is then a backstop."""
    limits = replace(command.limits, cpu_seconds=command.limits.cpu_seconds + _USUAL_START_SECONDS)
    grace_seconds = command.cpu_grace_seconds + _LONGEST_START_SECONDS
    return replace(command, limits=limits, cpu_grace_seconds=grace_seconds)


def without_start(
    report: RunReport, output: BinaryIO, limit_seconds: float, stop_seconds: float
) -> tuple[RunReport, BinaryIO]:
    """The report with the time that `inside.py` measured, and the output without that line."""
    with output:
        output.seek(0)
        first_line, _, rest = output.read().partition(b"\n")
    usage, ending = report.usage, report.ending
    ended_itself = ending is Ending.EXIT or (
        ending is Ending.CPU and report.exit_code != -signal.SIGKILL
    )
    if not ended_itself:
        return report, io.BytesIO()
    if report.exit_code == -signal.SIGPROF:
        own_seconds = stop_seconds
    else:
        try:
            own_seconds = min(abs(float(first_line)), usage.cpu_seconds)
        except ValueError:
            own_seconds = 0.0
    # The same share of the wall time, so that a crowded machine still shows.
    wall_seconds = usage.wall_seconds * own_seconds / max(usage.cpu_seconds, 1e-6)
    usage = replace(usage, cpu_seconds=own_seconds, wall_seconds=wall_seconds)
    ending = Ending.CPU if own_seconds > limit_seconds else Ending.EXIT
    return replace(report, usage=usage, ending=ending), io.BytesIO(rest)


def complaint_in(said: bytes) -> str:
    """Nothing if the test passed. One that reports nothing has failed."""
    if said == b"passed":
        return ""
    if not said.startswith(b"failed: "):
        return "the program ended before the test could report"
    words = said.removeprefix(b"failed: ").decode(errors="replace")[:_COMPLAINT_CHARACTERS]
    lines = [line.strip().removeprefix("+  ") for line in words.splitlines() if line.strip()]
    return printable("; ".join(lines)) or "an assertion does not hold"
