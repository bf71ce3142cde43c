"""Run `judge stress` on each program that gives wrong answers to a bundled problem.

    python benchmarks/stress.py              # all of them
    python benchmarks/stress.py --seed 2     # on other inputs
    python benchmarks/stress.py waiting      # those whose path holds this word

The programs are those in solutions/wrong_answer/, and the hand-ins under submissions/ that get
a WA or an RTE on some case. Each is timed as a whole command that starts with an empty cache, so
building is included. The exit status is 1 if a find is missing, too large or too late.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
TARGET_SECONDS = 20
TARGET_BYTES = 40


def judge(*arguments: str | Path) -> Any:
    with tempfile.TemporaryDirectory() as cache:
        done = subprocess.run(
            [sys.executable, "judge.py", *arguments, "--json"],
            cwd=ROOT,
            env={**os.environ, "JUDGE_CACHE_DIR": cache},
            stdout=subprocess.PIPE,
        )
    if done.returncode > 1:
        sys.exit(f"judge {arguments[0]} exited with {done.returncode}")
    return json.loads(done.stdout)


def wrong_programs(word: str) -> Iterator[tuple[Path, Path]]:
    for problem in sorted((ROOT / "problems").iterdir()):
        for path in sorted(problem.glob("solutions/wrong_answer/*.*")):
            if word in str(path.relative_to(ROOT)):
                yield problem, path
        for path in sorted(ROOT.glob(f"submissions/*/{problem.name}.*")):
            if word in str(path.relative_to(ROOT)):
                cases = judge("run", problem, path)["cases"]
                if any(case["verdict"] in ("WA", "RTE") for case in cases):
                    yield problem, path


def report(*cells: str) -> None:
    print("{:<21}{:<36}{:<8}{:>7}{:>7}{:>9}  {}".format(*cells).rstrip(), flush=True)


def measure(problem: Path, source: Path, seed: int) -> bool:
    """Print a row, and tell whether the target was met."""
    started = time.monotonic()
    result = judge("stress", problem, source, f"--seed={seed}", f"--seconds={TARGET_SECONDS}")
    seconds = time.monotonic() - started
    size_bytes = len(result["input"].encode()) if result["found"] else None
    is_met = size_bytes is not None and size_bytes <= TARGET_BYTES and seconds <= TARGET_SECONDS
    report(
        problem.name,
        source.parent.name if source.stem == problem.name else source.name,
        result["verdict"] or "none",
        str(result["inputs_tried"]),
        "" if size_bytes is None else str(size_bytes),
        f"{seconds:.1f}",
        "" if is_met else "MISSED",
    )
    return is_met


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("word", nargs="?", default="", help="only programs whose path holds it")
    parser.add_argument("--seed", type=int, default=1, help="picks the inputs (default: 1)")
    arguments = parser.parse_args()
    report("problem", "program", "verdict", "inputs", "bytes", "seconds", "")
    met = [measure(*pair, arguments.seed) for pair in wrong_programs(arguments.word)]
    print(f"{sum(met)} of {len(met)} within {TARGET_SECONDS} s and {TARGET_BYTES} bytes")
    return 0 if met and all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
