"""Which runs are believed, and which are run again with the machine to themselves."""

import io
import subprocess
import sys
import threading
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from labjudge.judging.execute import execute
from labjudge.judging.gate import Gate
from labjudge.judging.kinds.records import Run
from labjudge.judging.pool import usable_cores
from labjudge.model.errors import JudgeError
from labjudge.model.limits import Limits, Usage
from labjudge.sandbox.command import Ending, RunReport
from tests.processes import wait_until
from tests.support import judge_one, make_problem, verdicts


def report(ending, cpu_seconds, wall_seconds, exit_code=0):
    return RunReport(ending, exit_code, Usage(cpu_seconds, wall_seconds), b"")


FINE = report(Ending.EXIT, 0.9, 0.9)
BORDERLINE = report(Ending.CPU, 1.1, 1.1)
BORDERLINE_CROWDED = report(Ending.CPU, 1.1, 3)
FAR_OVER = report(Ending.CPU, 1.5, 1.5)
FAR_OVER_CROWDED = report(Ending.CPU, 1.5, 4)
STARVED = report(Ending.STARVED, 0.1, 30)
KILLED = report(Ending.EXIT, 0.1, 0.1, -9)


def decide(reports, confirmed):
    left, alone = list(reports), []

    def once(_task, **how):
        alone.append(how["alone"])
        return Run(left.pop(0), io.BytesIO())

    runner = SimpleNamespace(build=SimpleNamespace(key="build"), once=once)
    run = execute(runner, SimpleNamespace(limits=Limits(1)), confirmed)
    assert (alone, run.report) == ([False] + [True] * (len(reports) - 1), reports[-1])
    return run.is_settled


@pytest.mark.parametrize(
    ("reports", "may_be_cached"),
    [
        ([FINE], True),
        ([FAR_OVER], True),
        ([BORDERLINE, FINE], True),
        ([BORDERLINE, BORDERLINE], True),
        ([BORDERLINE, BORDERLINE_CROWDED, FAR_OVER_CROWDED, FINE], True),
        ([BORDERLINE_CROWDED] * 7, False),
        ([FAR_OVER_CROWDED] * 4, False),
        ([FAR_OVER_CROWDED, FINE], True),
        ([STARVED, FINE], True),
        ([KILLED, FINE], True),
        ([report(Ending.WALL, 0, 3.1)], True),
        ([report(Ending.WALL, 0, 9), FINE], True),
        ([report(Ending.WALL, 0, 9)] * 2, False),
    ],
)
def test_a_failure_that_load_could_explain_is_run_again_alone(reports, may_be_cached):
    assert decide(reports, set()) == may_be_cached


def test_one_confirmed_tle_ends_the_reruns_of_those_far_over():
    confirmed = set()
    assert decide([FAR_OVER_CROWDED, FAR_OVER], confirmed)
    assert not decide([FAR_OVER_CROWDED], confirmed)
    assert decide([BORDERLINE, FINE], confirmed)


def test_a_tle_beside_strangers_is_doubted_even_if_it_never_waited():
    runs = [Run(FAR_OVER, io.BytesIO(), had_strangers=True), Run(FINE, io.BytesIO())]
    runner = SimpleNamespace(build=SimpleNamespace(key=""), once=lambda *_, **__: runs.pop(0))
    assert execute(runner, SimpleNamespace(limits=Limits(1)), set()).report == FINE


def test_a_program_that_is_starved_twice_is_a_je():
    with pytest.raises(JudgeError, match="too busy"):
        decide([STARVED, STARVED], set())


def test_the_gate_gives_one_worker_the_machine():
    gate, order = Gate(), []

    def work(name, alone):
        with gate.enter(alone):
            order.append(name)

    threads = [threading.Thread(target=work, args=a) for a in (("alone", True), ("late", False))]
    with gate.enter(alone=False):
        threads[0].start()
        wait_until(lambda: gate._wanting_alone)
        threads[1].start()
        threads[1].join(0.1)
        order.append("first")
    for thread in threads:
        thread.join()
    assert order == ["first", "alone", "late"]


def test_busy_strangers_cause_no_tle_and_no_ce(tmp_path, sandbox):
    source = """
        #include <pthread.h>
        #include <time.h>
        #include <unistd.h>
        void *work(void *until) { while (clock() < (long)until); return 0; }
        int main() {
            pthread_t thread;
            for (long n = 1; n <= 10; n++) {
                pthread_create(&thread, 0, work, (void *)(n * 21000));
                pthread_join(thread, 0);
                usleep(100000);
            }
        }
    """
    problem = make_problem(tmp_path / "p", {n: (n, "") for n in "12"}, "time_limit: 0.3")
    spin = [sys.executable, "-c", "import time\nwhile time.process_time() < 20: pass"]
    with ExitStack() as stack:
        for _ in range(4 * usable_cores()):
            stack.callback(stack.enter_context(subprocess.Popen(spin)).kill)
        assert verdicts(judge_one(problem, {"a.c": source})) == ["AC", "AC"]
        gate = Gate()
        with gate.enter(alone=True):
            assert gate.has_strangers()


def test_a_tle_in_a_crowd_says_so_and_is_not_cached(tmp_path, monkeypatch, empty_cache):
    monkeypatch.setattr(Gate, "has_strangers", lambda _: True)
    problem = make_problem(tmp_path / "p", {"1": ("", "")}, "time_limit: 0.05")
    source = "import time\nwhile time.process_time() < 5: pass"
    for _ in range(2):
        outcome = judge_one(problem, {"a.py": source}, reuse_runs=True).cases[0].outcome
        assert (outcome.verdict, outcome.cached) == ("TLE", False)
        assert outcome.message.endswith("(the machine was busy)")
