"""The job interface, on the local pool."""

import queue
from dataclasses import replace

import pytest

from labjudge.judging.local import local_judge
from labjudge.judging.prepare import prepare
from labjudge.languages.registry import load_languages
from labjudge.model.job import Built, CaseDone, Check, Finished, Job, Priority, Task
from labjudge.model.limits import Limits
from labjudge.model.problem import BuildRules, Comparison, StopRule
from tests.support import DOUBLER, submission_of

SLEEPER = "import time\ntime.sleep(100)"


class Client:
    def __init__(self, judge):
        self.judge, self.executor = judge, judge.executor
        self._events = queue.SimpleQueue()

    def job(self, name, source=DOUBLER, cases=(("1", "2"),), **fields):
        files, add = self.judge.files, self.judge.files.add_bytes
        submission = submission_of({"a.py": source})
        program = prepare(submission, "p", BuildRules(), self.judge.languages, files)
        tasks = tuple(
            Task(given, add(given.encode()), Limits(100), Check(add(answer.encode()), Comparison()))
            for given, answer in cases
        )
        return Job(name, program, tasks, reuse_runs=False, **fields)

    def submit(self, *jobs):
        for job in jobs:
            self.executor.submit(job, self._events.put)

    def events_until(self, kind, count=1):
        events = []
        while sum(isinstance(event, kind) for event in events) < count:
            events.append(self._events.get(timeout=60))
        return events

    def occupy(self):
        self.submit(self.job("blocker", SLEEPER))
        self.events_until(Built)

    def order_of(self, *jobs):
        self.occupy()
        self.submit(*jobs)
        self.executor.cancel("blocker")
        events = self.events_until(Finished, len(jobs) + 1)
        return [event.job_id for event in events if isinstance(event, Built)]


@pytest.fixture
def client():
    with local_judge(load_languages(), worker_count=1) as judge:
        yield Client(judge)


@pytest.mark.parametrize(
    ("stop_rule", "expected"),
    [(StopRule.NEVER, ["AC", "WA", "AC"]), (StopRule.FIRST_FAILURE, ["AC", "WA"])],
)
def test_events_stream_in_order_under_the_stop_rule(client, stop_rule, expected):
    client.submit(client.job("j", cases=[("1", "2"), ("2", "5"), ("3", "6")], stop_rule=stop_rule))
    built, *done, finished = client.events_until(Finished)
    assert (built.failure, built.worker, finished) == (None, "local-1", Finished("j"))
    assert [event.outcome.verdict for event in done] == expected


def test_a_task_without_a_check_returns_the_output(client):
    job = client.job("j", cases=[("21", "")])
    client.submit(replace(job, tasks=(replace(job.tasks[0], check=None),)))
    assert client.judge.files.read(client.events_until(CaseDone)[-1].outcome.output) == b"42\n"


def test_previews_are_bounded(client):
    client.submit(client.job("j", "import sys\nprint('x' * 10**6)\nsys.exit('y' * 10**6)"))
    outcome = client.events_until(CaseDone)[-1].outcome
    assert 0 < len(outcome.output_preview) < 1100
    assert 0 < len(outcome.stderr_preview) < 1100


NAPPER = "import time\ntime.sleep(0.3)\n" + DOUBLER


@pytest.mark.parametrize(
    ("newcomer", "overtakes"),
    [
        ({"priority": Priority.LIVE}, True),
        ({"owner": "another"}, True),
        ({}, False),
        ({"owner": "another", "priority": Priority.REJUDGE}, False),
    ],
)
def test_a_long_job_makes_way_between_cases_and_loses_none(client, newcomer, overtakes):
    cases = [(str(n), str(2 * n)) for n in range(4)]
    client.submit(client.job("long", NAPPER, cases))
    client.events_until(Built)
    client.submit(client.job("new", **newcomer))
    events = client.events_until(Finished, 2)
    assert events[-1] == Finished("long" if overtakes else "new")
    done = [e.outcome for e in events if isinstance(e, CaseDone) and e.job_id == "long"]
    assert [(outcome.case, outcome.verdict) for outcome in done] == [(n, "AC") for n, _ in cases]


def test_a_job_for_a_closed_pool_finishes_at_once(client):
    client.executor.close()
    client.submit(client.job("late"))
    assert client.events_until(Finished) == [Finished("late")]


def test_live_jobs_go_before_rejudges(client):
    jobs = [client.job(priority.name, priority=priority) for priority in reversed(Priority)]
    assert client.order_of(*jobs) == ["LIVE", "NORMAL", "REJUDGE"]


def test_owners_take_turns(client):
    jobs = [client.job(name, owner=name[0]) for name in ("a1", "a2", "a3", "b1", "c1", "b2")]
    assert client.order_of(*jobs) == ["a1", "b1", "c1", "a2", "b2", "a3"]


def test_cancelled_jobs_finish_without_a_verdict_and_the_worker_goes_on(client):
    client.occupy()
    client.submit(client.job("waiting"), client.job("kept"))
    status = client.executor.status()
    assert [worker.job_id for worker in status.workers] == ["blocker"]
    assert status.queued_job_ids == ("waiting", "kept")

    for name in ("waiting", "blocker", "unknown"):
        client.executor.cancel(name)
    events = client.events_until(Finished, 3)
    assert events[:2] == [Finished("waiting"), Finished("blocker")]
    assert (events[3].job_id, events[3].outcome.verdict) == ("kept", "AC")
