"""Workers and the broker come and go, for real."""

import signal
from contextlib import closing
from dataclasses import replace

import pytest

from labjudge.cluster import coordinator, executor, lanes, roster
from labjudge.cluster.ledger import MOST_DEATHS
from labjudge.contest.dispatch import Dispatcher
from labjudge.model.job import Built, CaseDone, Finished, Priority
from tests.contest.support import WRONG, Club, make_problems
from tests.judging.client import SLEEPER
from tests.processes import descendants, is_alive, wait_until
from tests.support import DOUBLER

NAPPER = "import time\nn = int(input())\ntime.sleep(n)\nprint(2 * n)"


def naps(*seconds):
    return [("0" * index + str(n), str(2 * n)) for index, n in enumerate(seconds)]


def cases_in(events):
    return [(e.outcome.case, e.outcome.verdict) for e in events if isinstance(e, CaseDone)]


def builders_in(events):
    return [event.worker for event in events if isinstance(event, Built)]


@pytest.mark.parametrize(
    "blow", [signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM], ids=lambda s: s.name
)
def test_the_rest_of_a_lost_workers_job_runs_elsewhere_and_counts_once(cluster, blow):
    cluster.start_workers("first")
    client, first = cluster.client(), cluster.workers["first"]
    client.submit(client.job("j", NAPPER, naps(0, 2, 0)))
    events = client.events_until(CaseDone)
    programs = descendants(first.pid)
    first.send_signal(blow)
    cluster.start_workers("second")
    events += client.events_until(Built)
    # One that was only frozen now finishes the same case, and reports it.
    first.send_signal(signal.SIGCONT)
    events += client.events_until(Finished)
    assert builders_in(events) == ["first", "second"]
    assert cases_in(events) == [("0", "AC"), ("02", "AC"), ("000", "AC")]
    if blow is not signal.SIGSTOP:
        assert first.wait() == (0 if blow is signal.SIGTERM else -blow)
        assert programs
        wait_until(lambda: not any(map(is_alive, programs)))
        assert "Traceback" not in cluster.log_of("first")


def test_a_job_that_a_frozen_worker_swallowed_is_sent_again(cluster):
    cluster.start_workers("frozen")
    client, key = cluster.client(), lanes.Lane(lanes.shared_queue(["python"]), 3).key

    def swallow():
        """As a worker does that freezes while the message is on its way to it."""
        return cluster.redis.rpop(key)

    cluster.workers["frozen"].send_signal(signal.SIGSTOP)
    wait_until(
        lambda: (
            not any(
                one["cmd"] == "brpop" and "b" in one["flags"] for one in cluster.redis.client_list()
            )
        )
    )
    client.submit(client.job("j"))
    wait_until(swallow)
    cluster.workers["frozen"].send_signal(signal.SIGCONT)
    assert cases_in(client.events_until(Finished)) == [("1", "AC")]


def test_a_long_job_and_one_that_waits_behind_it_are_each_sent_and_run_once(cluster):
    cluster.start_workers("only")
    client, seconds = cluster.client(), coordinator.SILENCE_SECONDS + 2
    client.submit(client.job("long", NAPPER, naps(seconds)))
    events = client.events_until(Built)
    client.submit(client.job("patient"))
    key = lanes.Lane(lanes.shared_queue(["python"]), 3).key
    # The broker doubles the message, too.
    cluster.redis.lpush(key, wait_until(lambda: cluster.redis.lindex(key, 0)))
    events += client.events_until(Finished, 2)
    client.submit(client.job("last"))
    events += client.events_until(Finished)
    assert [event.job_id for event in events if isinstance(event, Built)] == [
        "long",
        "patient",
        "last",
    ]
    assert cluster.redis.get("labjudge:deliveries") == b"3"


def test_a_job_that_keeps_killing_workers_is_a_je_and_its_neighbour_is_not(cluster, monkeypatch):
    monkeypatch.setattr(coordinator, "SILENCE_SECONDS", 3)
    client = cluster.client(never_gives_up=True)
    client.submit(client.job("deadly", SLEEPER), client.job("innocent", NAPPER, naps(1)))
    events = []
    for number in range(MOST_DEATHS):
        name = f"doomed-{number}"
        cluster.start_workers(name, slots=2)
        while not any(
            isinstance(e, Built) and (e.job_id, e.worker) == ("deadly", name) for e in events
        ):
            events += client.events_until(Built)
        cluster.workers[name].kill()
    cluster.start_workers("last")
    while sum(isinstance(event, Finished) for event in events) < 2:
        events += client.events_until(Finished)
    *_, verdict, _ = (event for event in events if event.job_id == "deadly")
    assert (verdict.failure, verdict.message) == (
        "JE",
        "3 workers in a row died or froze while they judged it",
    )
    assert cases_in(events) == [("1", "AC")]
    assert cluster.workers["last"].poll() is None


def test_a_contest_loses_no_submission_to_a_broker_that_restarts_empty(cluster, tmp_path):
    cluster.start_workers("only")
    judge = cluster.client(never_gives_up=True).judge
    club = Club(tmp_path / "club", judge, make_problems(tmp_path))
    with closing(club.store), Dispatcher(club.store, judge):
        club.go_to(1)
        for team, source in [("owl", "import time\ntime.sleep(1)\n" + DOUBLER), ("elk", WRONG)]:
            club.submit(team, source)
        wait_until(lambda: any(card.busy_slots for card in roster.read_cards(cluster.redis)))
        cluster.kill_broker()
        club.submit("elk", DOUBLER)
        wait_until(
            lambda: any("does not answer" in fault for fault in judge.executor.status().faults)
        )
        cluster.start_broker()
        club.settle()
        assert club.verdicts() == ["AC", "WA", "AC"]
        assert club.store.sql.execute("SELECT count(*) FROM judgements").fetchone() == (3,)
    assert judge.executor.status().faults == ()
    assert "Traceback" not in cluster.log_of("only")


@pytest.mark.parametrize(("loss", "said"), [("broker", "does not answer"), ("worker", "no worker")])
def test_a_command_gives_up_in_the_end_with_the_cause(cluster, monkeypatch, loss, said):
    monkeypatch.setattr(executor, "PATIENCE_SECONDS", 0.5)
    cluster.start_workers("only")
    client = cluster.client()
    client.occupy()
    cluster.kill_broker() if loss == "broker" else cluster.workers["only"].terminate()
    failed, _ = client.events_until(Finished)
    assert failed.failure == "JE"
    assert said in failed.message
    assert any(said in warning for warning in cluster.warnings)


def test_cases_go_to_the_machine_that_built_them_unless_it_is_taken(cluster):
    cluster.start_workers("one", "two")
    client = cluster.client()
    job = client.job("build", NAPPER, naps(0))
    client.submit(replace(job, tasks=()))
    (builder,) = builders_in(client.events_until(Finished))
    for number in range(4):
        client.submit(replace(job, id=f"cases-{number}", priority=Priority.LIVE))
        assert builders_in(client.events_until(Finished)) == [builder]
    client.submit(client.job("long", NAPPER, naps(50)))
    assert builders_in(client.events_until(Built)) == [builder]
    client.submit(job)
    assert builders_in(client.events_until(Finished)) == list({"one", "two"} - {builder})
