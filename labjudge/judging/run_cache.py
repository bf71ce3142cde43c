"""Keeps runs apart from their checks, so that a new answer needs no new run."""

import io
import json
from dataclasses import dataclass
from typing import BinaryIO

from labjudge.cache.store import Cache, key_of
from labjudge.judging.build import Build
from labjudge.model.job import Task
from labjudge.model.limits import Usage
from labjudge.model.stored import Blob
from labjudge.sandbox.command import Ending, RunReport

_TINY_OUTPUT_BYTES = 256


@dataclass(frozen=True, slots=True)
class Recalled:
    report: RunReport
    output: BinaryIO
    output_blob: Blob


def _key(build: Build, task: Task) -> str:
    """The build's key covers the sources, the flags, the toolchain and the sandbox."""
    return key_of(
        "run and output", build.key, task.input.sha256, task.limits, task.args, task.files
    )


def remember(
    cache: Cache, build: Build, task: Task, report: RunReport, output: BinaryIO, blob: Blob
) -> None:
    """Unless tiny, the output is kept by its own hash, so a class that agrees stores it once."""
    output.seek(0)
    tiny = output.read().decode("latin-1") if blob.size_bytes <= _TINY_OUTPUT_BYTES else None
    usage = report.usage
    fields = [
        report.ending,
        report.exit_code,
        (usage.cpu_seconds, usage.wall_seconds, usage.memory_bytes),
        report.stderr.decode("latin-1"),
        report.start_error,
        report.scratch_was_full,
        (blob.sha256, blob.size_bytes),
        tiny,
    ]
    cache.put(_key(build, task), json.dumps(fields).encode())
    if tiny is None:
        cache.put(blob.sha256, output)


def recall(cache: Cache, build: Build, task: Task) -> Recalled | None:
    record = cache.get(_key(build, task))
    if record is None:
        return None
    ending, exit_code, usage, stderr, start_error, was_full, blob, tiny = json.loads(record)
    output = cache.open(blob[0]) if tiny is None else io.BytesIO(tiny.encode("latin-1"))
    if output is None:
        return None
    report = RunReport(
        Ending(ending),
        exit_code,
        Usage(*usage),
        stderr.encode("latin-1"),
        start_error,
        was_full,
    )
    return Recalled(report, output, Blob(*blob))
