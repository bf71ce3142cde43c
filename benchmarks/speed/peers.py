"""Other judges, each from PyPI in a venv of its own, given the same work and interpreter."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

from benchmarks.speed import workloads
from benchmarks.speed.timing import PYTHON, Contender

_PACKAGES = {"verifyproblem": "problemtools", "oj": "online-judge-tools", "bt": "bapctools"}
_UUID = "uuid: 6d0c1e4e-5b5e-4c53-9d4a-0a4f3f1f6a11\n"
_LEGACY_SPEC = f"name: Sort\n{_UUID}"
_CURRENT_SPEC = f"problem_format_version: 2025-09\nname: Sort\n{_UUID}limits: {{time_limit: 2.0}}\n"
# oj neither builds nor takes several solutions, so a script does that, two builds at a time.
_OJ_SCRIPT = """set -e
ls *.cpp | xargs -P 2 -I {} g++ -O2 -o {}.bin {}
for program in *.bin; do "$0" test -j 2 -c "./$program"; done
for program in *.py; do "$0" test -j 2 -c "python3 $program"; done
"""


def installed(venvs: Path) -> dict[str, Path]:
    commands = {}
    for command, package in _PACKAGES.items():
        programs = venvs / package / "bin"
        if not (programs / command).exists():
            subprocess.run([sys.executable, "-m", "venv", programs.parent], check=True)
            # oj imports distutils, which setuptools supplies from Python 3.12 on.
            subprocess.run([programs / "pip", "install", "-q", package, "setuptools"], check=True)
        ask = f"from importlib.metadata import version; print(version({package!r}))"
        version = subprocess.check_output([programs / "python", "-c", ask], text=True).strip()
        print(f"  {package} {version}")
        commands[package] = programs / command
    return commands


def on_class(
    venvs: Path, folder: Path, sources: Mapping[str, str], cases: int, size: int
) -> dict[str, Contender]:
    commands = installed(venvs)
    environment = _environment(folder)

    def forget() -> None:
        shutil.rmtree(environment["TMPDIR"], ignore_errors=True)
        Path(environment["TMPDIR"]).mkdir()

    legacy = workloads.write_kattis(folder / "legacy/sort", _LEGACY_SPEC, cases, size, sources)
    current = workloads.write_kattis(folder / "current/sort", _CURRENT_SPEC, cases, size, sources)
    loose = workloads.write(folder / "loose", sources)
    workloads.write_cases(loose / "test", cases, size)
    return {
        "problemtools": Contender(
            [commands["problemtools"], legacy, "-p", "submissions", "-j", "2"],
            lambda said: said.count(" OK: AC") == len(sources),
            environment=environment,
        ),
        "online-judge-tools": Contender(
            ["bash", "-c", _OJ_SCRIPT, commands["online-judge-tools"]],
            lambda said: said.count(f"test success: {cases} cases") == len(sources),
            loose,
            environment,
        ),
        "bapctools": Contender(
            [commands["bapctools"], "run", "-B", "-G", "-j", "2"],
            lambda said: said.count(" AC ") == len(sources),
            current,
            environment,
            may_exit_with=1,  # It objects to bits/stdc++.h, and runs the solutions all the same.
            before=forget,
        ),
    }


def _environment(folder: Path) -> dict[str, str]:
    # Two of them want PyPy. All get the same CPython, with no version manager's shim in between.
    (folder / "bin").mkdir(parents=True)
    (folder / "tmp").mkdir()
    for name in ("python3", "pypy3"):
        (folder / "bin" / name).symlink_to(PYTHON)
    # oj has no switch for its update check, but believes a recent record of one.
    record = {"time": int(time.time()), "version": "0.0.0"}
    checked = dict.fromkeys(("online-judge-tools", "online-judge-api-client"), record)
    workloads.write(folder, {"cache/online-judge-tools/pypi.json": json.dumps(checked)})
    return {
        "PATH": f"{folder / 'bin'}:{os.environ['PATH']}",
        "TMPDIR": str(folder / "tmp"),
        "XDG_CACHE_HOME": str(folder / "cache"),
    }
