"""Time the Tempter of the Bone reference on 1,900 mazes, a third of them of the hardest kind.

A hard maze is a nearly open 6x6 grid whose T is two more than its longest walk. The parity is
right and the answer is NO, so a plain search has to try every walk.

    python benchmarks/tempter_reference.py            # the reference against its target
    python benchmarks/tempter_reference.py --plain    # also plain C++ backtracking: slow

Times are CPU seconds of whole processes. The exit status is 1 if the reference misses the target
or any answer differs from the C++ solver's.
"""

import argparse
import random
import resource
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
PROBLEM = ROOT / "problems" / "tempter-of-the-bone"
REFERENCE = PROBLEM / "reference.py"
PLAIN_BACKTRACKING = PROBLEM / "solutions" / "accepted" / "plain_backtracking.cpp"
SOLVER = ROOT / "reference" / PROBLEM.name / "solver.cpp"

QUERIES = 1900
HARD_QUERIES = QUERIES // 3
TARGET_SECONDS = 2.0
REPEATS = 5
MAX_SIDE = 6
MAX_STEPS = 49
MAX_WALLS_WHEN_HARD = 3

Grid = tuple[str, ...]
Command = Sequence[str | Path]


class Query(NamedTuple):
    grid: Grid
    steps: int


class Run(NamedTuple):
    answers: list[str]
    cpu_seconds: float


def build(source: Path, folder: Path) -> Command:
    program = folder / source.stem
    subprocess.run(["g++", "-O2", "-std=c++17", "-o", program, source], check=True)
    return [program]


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(command: Command, queries: Sequence[Query]) -> Run:
    lines: list[str] = []
    for grid, steps in queries:
        lines += [f"{len(grid)} {len(grid[0])} {steps}", *grid]
    text = "\n".join([*lines, "0 0 0\n"])
    before = children_cpu_seconds()
    done = subprocess.run(command, input=text, stdout=subprocess.PIPE, text=True, check=True)
    return Run(done.stdout.split(), children_cpu_seconds() - before)


def random_grid(rng: random.Random, height: int, width: int, walls: int) -> Grid:
    cells = list(("SD" + "X" * walls).ljust(height * width, "."))
    rng.shuffle(cells)
    return tuple("".join(cells[y * width : (y + 1) * width]) for y in range(height))


def ordinary_query(rng: random.Random) -> Query:
    height, width = rng.randint(2, MAX_SIDE), rng.randint(2, MAX_SIDE)
    grid = random_grid(rng, height, width, walls=rng.randint(0, height * width // 3))
    return Query(grid, rng.randint(1, min(height * width + 2, MAX_STEPS)))


def longest_walk(grid: Grid, solver: Command) -> int | None:
    """Return the number of steps of the longest walk from S to D, or None if there is no walk."""
    cells = "".join(grid)
    (y1, x1), (y2, x2) = (divmod(cells.index(mark), len(grid[0])) for mark in "SD")
    distance = abs(y1 - y2) + abs(x1 - x2)
    for steps in reversed(range(distance, len(cells) - cells.count("X"), 2)):
        if run(solver, [Query(grid, steps)]).answers == ["YES"]:
            return steps
    return None


def hard_query(rng: random.Random, solver: Command) -> Query:
    while True:
        grid = random_grid(rng, MAX_SIDE, MAX_SIDE, walls=rng.randint(0, MAX_WALLS_WHEN_HARD))
        longest = longest_walk(grid, solver)
        if longest is not None:
            return Query(grid, longest + 2)


def make_queries(seed: int, solver: Command) -> list[Query]:
    rng = random.Random(seed)
    queries = [hard_query(rng, solver) for _ in range(HARD_QUERIES)]
    queries += [ordinary_query(rng) for _ in range(QUERIES - HARD_QUERIES)]
    rng.shuffle(queries)
    return queries


def report(name: str, figure: str) -> None:
    print(f"{name:<24}{figure}", flush=True)


def benchmark(seed: int, with_plain: bool, folder: Path) -> bool:
    """Print the figures, and tell whether every answer was right and the target was met."""
    solver = build(SOLVER, folder)
    queries = make_queries(seed, solver)
    expected = run(solver, queries).answers
    report("queries", f"{QUERIES} ({HARD_QUERIES} hard, {expected.count('YES')} YES), seed {seed}")

    runs = [run([sys.executable, REFERENCE], queries) for _ in range(REPEATS)]
    seconds = statistics.median(each.cpu_seconds for each in runs)
    in_time = seconds <= TARGET_SECONDS
    outcome = f"target of {TARGET_SECONDS:g} s {'met' if in_time else 'MISSED'}"
    report("reference.py", f"{seconds:.2f} s (median of {REPEATS}), {outcome}")

    if with_plain:
        plain = run(build(PLAIN_BACKTRACKING, folder), queries)
        runs.append(plain)
        ratio = plain.cpu_seconds / seconds
        report("plain C++ backtracking", f"{plain.cpu_seconds:.2f} s, {ratio:.0f} times as long")

    agree = all(each.answers == expected for each in runs)
    report("answers", f"{'the same as' if agree else 'DIFFERENT from'} the C++ solver's")
    return in_time and agree


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--seed", type=int, default=2110, help="picks the mazes (default: 2110)")
    parser.add_argument("--plain", action="store_true", help="also time plain C++ backtracking")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        return 0 if benchmark(arguments.seed, arguments.plain, Path(folder)) else 1


if __name__ == "__main__":
    sys.exit(main())
