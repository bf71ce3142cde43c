"""Times whole commands, in turns, so that a change in the machine's mood hits all alike."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

JUDGE = str(Path(sys.executable).with_name("judge"))
PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
"""The interpreter that the judge gives to submissions."""


@dataclass(frozen=True)
class Contender:
    argv: Sequence[str | Path]
    is_right: Callable[[str], bool]
    """Shown the output, since a tool that skipped its work would win."""
    directory: Path | None = None
    environment: Mapping[str, str] = field(default_factory=dict)
    may_exit_with: int = 0
    before: Callable[[], object] = lambda: None


@dataclass(frozen=True)
class Timing:
    seconds: float
    peak_megabytes: float


@dataclass(frozen=True)
class Finding:
    what: str
    value: float
    at_most: float | None = None
    at_least: float | None = None

    @property
    def is_met(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return not too_high and (self.at_least is None or self.value >= self.at_least)


@dataclass(frozen=True)
class Setting:
    folder: Path
    sandbox: str
    peer_venvs: Path

    def judge(self, *arguments: str, is_right: Callable[[str], bool]) -> Contender:
        argv = [JUDGE, *arguments, "--sandbox", self.sandbox]
        return Contender(argv, is_right, self.folder, {"JUDGE_CACHE_DIR": str(self.cache)})

    @property
    def cache(self) -> Path:
        return self.folder / "cache"


def all_accepted(students: int) -> Callable[[str], bool]:
    return lambda said: said.count("AC  100") == students


def once(contender: Contender) -> Timing:
    contender.before()
    # Installed programs have their bytecode compiled, and an editable install must not lack it.
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(
            contender.argv,
            cwd=contender.directory,
            env={**inherited, **contender.environment},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        said = output.read()
    if process.returncode not in (0, contender.may_exit_with) or not contender.is_right(said):
        sys.exit(f"{contender.argv[0]} did not do its work:\n{said[-3000:]}")
    return Timing(seconds, used.ru_maxrss * 1024 / 1e6)


def medians(contenders: Mapping[str, Contender], rounds: int) -> dict[str, Timing]:
    taken: dict[str, list[Timing]] = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, contender in contenders.items():
            taken[name].append(once(contender))
    found = {}
    for name, timings in taken.items():
        seconds = [timing.seconds for timing in timings]
        found[name] = Timing(statistics.median(seconds), max(t.peak_megabytes for t in timings))
        spread = f"{min(seconds):.3f} to {max(seconds):.3f}"
        print(f"  {name}: {found[name].seconds:.3f} s ({spread})", flush=True)
    return found
