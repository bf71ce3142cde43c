"""Each trial sets up its work in an empty folder, measures it, and yields its findings."""

import itertools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace

from benchmarks.speed import peers, workloads
from benchmarks.speed.cluster import cluster, feed
from benchmarks.speed.contest import contest
from benchmarks.speed.timing import PYTHON, Contender, Finding, Setting, all_accepted, medians, once

_CASES, _CASE_SIZE = workloads.CLASS_CASES, workloads.CLASS_CASE_SIZE
_LOOP = """for input in p/cases/secret/*.in; do
    ./plain < "$input" > output && cmp output "${input%.in}.out" || exit
done"""
# This one runs two programs at once, where the judge is held to one.
_PIPED_LOOP = _LOOP.replace("> output && cmp output", "| cmp -")
_COMPARE = """import sys
from labjudge.judging.compare import compare
from labjudge.model.problem import Comparison
print(compare(open(sys.argv[1], "rb"), open(sys.argv[2], "rb"), Comparison()))
"""
# It does a fixed amount of work, so that load can make its CPU time grow.
_WORKER = """#include <stdio.h>
static unsigned table[1 << BITS];
int main(void) {
    unsigned x = 1;
    for (long step = 0; step < STEPS; step++) x = x * 1664525 + 1 + table[x >> (32 - BITS)]++;
    printf("%d\\n", x == 0 && table[0] == 0);
}
"""


def tiny(setting: Setting) -> Iterator[Finding]:
    workloads.write_problem(setting.folder / "p", 1000, size=2)
    workloads.write(setting.folder, {"a.cpp": workloads.solution("cpp", 0)})
    subprocess.run(["g++", "-O2", "-o", "plain", "a.cpp"], cwd=setting.folder, check=True)
    arguments = ("run", "p", "a.cpp", "-j", "1", "--no-cache")
    ours = setting.judge(*arguments, is_right=lambda said: "1,000 cases passed\n" in said)
    loop = Contender(["bash", "-c", _LOOP], lambda said: not said, setting.folder)
    piped = replace(loop, argv=["bash", "-c", _PIPED_LOOP])
    once(ours)
    found = medians({"judge": ours, "bash loop": loop, "piped loop": piped}, rounds=11)
    seconds = found["judge"].seconds
    yield Finding("1,000 tiny cases, against the loop", seconds / found["bash loop"].seconds, 0.35)
    yield Finding("The same, against the piped loop", seconds / found["piped loop"].seconds)


def classroom(setting: Setting) -> Iterator[Finding]:
    folder, problem = setting.folder, setting.folder / "problems/p"
    sources = workloads.write_class(folder)
    once(setting.judge("grade", "others", is_right=all_accepted(2)))
    shutil.copytree(setting.cache, folder / "header-only")
    seeds = itertools.count(_CASES)

    def start_cold() -> None:
        workloads.write_cases(problem / "cases/secret", 1, _CASE_SIZE)
        shutil.rmtree(setting.cache)
        shutil.copytree(folder / "header-only", setting.cache)

    def edit_a_case() -> None:
        workloads.write_cases(problem / "cases/secret", 1, _CASE_SIZE, seed=next(seeds))

    ours = setting.judge("grade", "-j", "2", is_right=all_accepted(len(sources)))
    others = peers.on_class(setting.peer_venvs, folder / "peers", sources, _CASES, _CASE_SIZE)
    cold, edited = replace(ours, before=start_cold), replace(ours, before=edit_a_case)
    found = medians({"judge": cold, "judge, one case edited": edited, **others}, rounds=3)
    cold_seconds = found["judge"].seconds
    fastest = min(found[name].seconds for name in others)
    yield Finding(
        "A class: times as fast as the fastest peer", fastest / cold_seconds, at_least=2.5
    )
    ratio = found["judge, one case edited"].seconds / cold_seconds
    yield Finding("The same after editing one case, against cold", ratio, at_most=0.1)


def compare(setting: Setting) -> Iterator[Finding]:
    block = workloads.case(0, 100_000)[1].encode()
    copies = round(100e6 / len(block))
    for name, content in {"a": block, "b": block, "crlf": block.replace(b"\n", b"\r\n")}.items():
        with (setting.folder / name).open("wb") as file:
            file.writelines([content] * copies)

    def ours(output: str) -> Contender:
        argv = [sys.executable, "-c", _COMPARE, "a", output]
        return Contender(argv, lambda said: said == "None\n", setting.folder)

    cmp = Contender(["cmp", "a", "b"], lambda said: not said, setting.folder)
    found = medians({"cmp": cmp, "equal": ours("b"), "line ends": ours("crlf")}, rounds=11)
    for name, target in (("equal", 2), ("line ends", 10)):
        ratio = found[name].seconds / found["cmp"].seconds
        yield Finding(f"Comparing 100 MB, {name}, against cmp", ratio, at_most=target)
    peak = max(found[name].peak_megabytes for name in ("equal", "line ends"))
    yield Finding("Comparing 100 MB: MB of memory", peak, at_most=100)


def scale(setting: Setting) -> Iterator[Finding]:
    """In C, the quickest to build and start, so that the harness's own share is largest."""
    workloads.write_problem(setting.folder / "problems/p", _CASES, _CASE_SIZE)
    contenders = {}
    for students in (200, 2000):
        sources = {f"{n}/p.c": workloads.solution("c", n) for n in range(students)}
        workloads.write(setting.folder / str(students), sources)
        arguments = ("grade", str(students), "--out", f"out-{students}")
        contenders[f"{students} students"] = replace(
            setting.judge(*arguments, is_right=all_accepted(students)),
            before=lambda: shutil.rmtree(setting.cache, ignore_errors=True),
        )
    few, many = medians(contenders, rounds=3).values()
    yield Finding("Ten times the students: time", many.seconds / few.seconds, at_most=10)
    growth = many.peak_megabytes / few.peak_megabytes
    yield Finding("Ten times the students: memory", growth, at_most=10)
    yield Finding("2,000 students: MB of memory", many.peak_megabytes, at_most=500)


def start(setting: Setting) -> Iterator[Finding]:
    workloads.write_problem(setting.folder / "p", 1, size=2)
    workloads.write(setting.folder, {"a.py": workloads.solution("py", 0)})
    ours = setting.judge("run", "p", "a.py", is_right=lambda said: "1 from the cache" in said)
    once(replace(ours, is_right=lambda said: "AC" in said))
    usual = Contender([sys.executable, "-c", ""], lambda said: not said)
    found = medians({"judge": ours, "python": usual}, rounds=21)
    ratio = found["judge"].seconds / found["python"].seconds
    yield Finding("One cached case, against starting Python", ratio)


def steady(setting: Setting) -> Iterator[Finding]:
    """One program stays in its core's own cache. The other needs the cache that cores share."""
    for table, bits in (("16 KiB", 12), ("4 MiB", 20)):
        accepted = _accepted_under_load(setting, _WORKER.replace("BITS", str(bits)))
        yield Finding(f"ACs of 200 at 70% of the limit, {table} of data", accepted, at_least=200)


def _accepted_under_load(setting: Setting, source: str) -> int:
    def cases_of(steps: int, count: int, limit_seconds: float) -> list[dict[str, float | str]]:
        files = {f"cases/{n}.{e}": t for n in range(count) for e, t in (("in", ""), ("out", "0"))}
        workloads.write(
            setting.folder / "p", {**files, "problem.yaml": f"time_limit: {limit_seconds:.3f}"}
        )
        workloads.write(setting.folder, {"a.c": source.replace("STEPS", str(steps))})
        judge = setting.judge("run", "p", "a.c", "--no-cache", "--json", is_right=bool)
        environment = {**os.environ, **judge.environment}
        done = subprocess.run(judge.argv, cwd=setting.folder, env=environment, capture_output=True)
        cases: list[dict[str, float | str]] = json.loads(done.stdout)["cases"]
        return cases

    def cpu_seconds(cases: list[dict[str, float | str]]) -> list[float]:
        return sorted(float(case["cpu_seconds"]) for case in cases)

    steps = round(1e7 * 0.2 / cpu_seconds(cases_of(10**7, 9, 10))[4])
    idle = cpu_seconds(cases_of(steps, 51, 10))
    needed_seconds = idle[25]
    print(f"  idle: {needed_seconds:.3f} s ({idle[0]:.3f} to {idle[-1]:.3f})")
    with ExitStack() as stack:
        spin = "import time\nend = time.time() + 3600\nwhile time.time() < end: pass"
        for _ in range(2 * len(os.sched_getaffinity(0))):
            stack.callback(stack.enter_context(subprocess.Popen([PYTHON, "-c", spin])).kill)
        cases = cases_of(steps, 200, needed_seconds / 0.7)
    used = cpu_seconds(cases)
    print(f"  under load: {used[100]:.3f} s ({used[0]:.3f} to {used[-1]:.3f})")
    return sum(case["verdict"] == "AC" for case in cases)


TRIALS = {
    trial.__name__: trial
    for trial in (tiny, compare, start, classroom, steady, scale, contest, cluster, feed)
}
