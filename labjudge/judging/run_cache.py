"""Keeps runs apart from their checks, so that a new answer needs no new run."""

import json
from dataclasses import astuple, dataclass
from typing import BinaryIO

from labjudge.cache.store import Cache, key_of
from labjudge.judging.build import Build
from labjudge.model.job import Task
from labjudge.model.limits import Usage
from labjudge.model.stored import Blob
from labjudge.sandbox.command import Ending, RunReport


@dataclass(frozen=True, slots=True)
class Recalled:
    report: RunReport
    output: BinaryIO
    output_blob: Blob


def run_key(build: Build, task: Task) -> str:
    """The build's key covers the sources, the flags, the toolchain and the sandbox."""
    return key_of("run", build.key, task.input, task.limits, task.args, task.files)


def remember(cache: Cache, key: str, report: RunReport, output: BinaryIO, blob: Blob) -> None:
    """The output is kept by its own hash, so a class that agrees on it stores it once."""
    fields = [
        report.ending,
        report.exit_code,
        astuple(report.usage),
        report.stderr.decode("latin-1"),
        report.start_error,
        report.scratch_was_full,
        astuple(blob),
    ]
    cache.put(key, json.dumps(fields).encode())
    cache.put(blob.sha256, output)


def recall(cache: Cache, key: str) -> Recalled | None:
    record = cache.get(key)
    if record is None:
        return None
    ending, exit_code, usage, stderr, start_error, scratch_was_full, blob = json.loads(record)
    output = cache.open(blob[0])
    if output is None:
        return None
    report = RunReport(
        Ending(ending),
        exit_code,
        Usage(*usage),
        stderr.encode("latin-1"),
        start_error,
        scratch_was_full,
    )
    return Recalled(report, output, Blob(*blob))
