"""Works through the queue. Teams take turns, one submission each, and rejudges come last."""

import fcntl
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from labjudge.contest.clock import now_ms
from labjudge.contest.editions import Shelf
from labjudge.contest.queue import Ticket, live_tickets, record, rejudge_tickets
from labjudge.contest.records import Attempt, Edition, Purpose
from labjudge.contest.store import Store
from labjudge.contest.verdicts import judgement_of
from labjudge.judging.judge import Entry, Judge
from labjudge.judging.outcome import judge_error
from labjudge.judging.trials import with_only
from labjudge.model.errors import InputError, JudgeError
from labjudge.model.job import Priority
from labjudge.model.problem import Group, Problem
from labjudge.model.result import Result
from labjudge.model.submission import File, Submission
from labjudge.model.verdict import Verdict

# Several, so that a quick submission is not kept waiting until slow ones have ended.
_LIVE_PER_WORKER = 8
_POLL_SECONDS = 0.25
_REST_AFTER_FAULT_SECONDS = 5

_log = logging.getLogger(__name__)


@contextmanager
def judging_lock(folder: Path) -> Iterator[bool]:
    """Whether this process is now the contest's one judge. The lock ends with the process."""
    with (folder / "judge.lock").open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            is_ours = False
        else:
            is_ours = True
        yield is_ours


class Dispatcher:
    """Works inside a `with` block, which must end before the judge is closed."""

    def __init__(self, store: Store, judge: Judge) -> None:
        self.judge, self.shelf = judge, Shelf(store, judge)
        self._store = store
        self._lock = threading.Lock()
        self._running: dict[int, Ticket] = {}
        self._last_turns: dict[str, float] = {}
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._serve, name="dispatcher", daemon=True)

    def __enter__(self) -> "Dispatcher":
        self._store.listeners.append(self._woken.set)
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        """What is being judged is not recorded, and stays in the queue."""
        self._stopped.set()
        self._woken.set()
        self._thread.join()
        self._store.listeners.remove(self._woken.set)

    def _serve(self) -> None:
        while not self._stopped.is_set():
            self._woken.clear()
            try:
                for ticket in self._next_tickets():
                    with self._lock:
                        self._running[ticket.judgement_id] = ticket
                    threading.Thread(target=self._work, args=(ticket,), daemon=True).start()
            except Exception:
                _log.exception("the queue cannot be read; trying again")
                self._stopped.wait(_REST_AFTER_FAULT_SECONDS)
            self._woken.wait(_POLL_SECONDS)

    def _next_tickets(self) -> list[Ticket]:
        # Read before the queue is, so that a ticket that has just ended is in neither or in this.
        with self._lock:
            running = list(self._running.values())
        workers = self.judge.executor.status().slots
        busy_teams = {t.team_id for t in running if t.rejudge_edition_id is None}
        heads: dict[str, Ticket] = {}
        for ticket in live_tickets(self._store):
            if ticket.team_id not in busy_teams:
                heads.setdefault(ticket.team_id, ticket)
        live = sorted(heads.values(), key=lambda ticket: self._last_turns.get(ticket.team_id, 0))
        live = live[: max(_LIVE_PER_WORKER * workers - len(busy_teams), 0)]
        self._last_turns.update((ticket.team_id, time.monotonic()) for ticket in live)

        room = workers + 1 - (len(running) - len(busy_teams))
        waiting = rejudge_tickets(self._store, workers + 1) if room > 0 else []
        return live + [ticket for ticket in waiting if ticket not in running][:room]

    def _work(self, ticket: Ticket) -> None:
        try:
            self._judge_and_record(ticket)
        except Exception:
            _log.exception("submission %d was not recorded; trying again", ticket.attempt_id)
            self._stopped.wait(_REST_AFTER_FAULT_SECONDS)
        with self._lock:
            del self._running[ticket.judgement_id]
        self._woken.set()

    def _judge_and_record(self, ticket: Ticket) -> None:
        contest, started_ms = self._store.contest(), now_ms()
        attempt = contest.attempts[ticket.attempt_id]
        edition = contest.problems[attempt.problem_id].edition
        if ticket.rejudge_edition_id is not None:
            edition = self._store.edition(ticket.rejudge_edition_id)
        problem, result = self._judged(attempt, edition, ticket.rejudge_edition_id is not None)
        if self._stopped.is_set():
            return
        times_ms, style = (started_ms, now_ms()), contest.settings.style
        judgement = judgement_of(
            result, problem, edition, style, attempt.purpose, ticket.judgement_id, times_ms
        )
        record(self._store, ticket, judgement, result)

    def _judged(
        self, attempt: Attempt, edition: Edition, is_rejudge: bool
    ) -> tuple[Problem, Result]:
        try:
            problem = self.shelf.problem(edition)
            if attempt.purpose is Purpose.SAMPLES:
                problem = with_only(problem, (c for c in problem.root.cases() if c.is_sample))
            files = tuple(File(file.name, self._store.read_source(file)) for file in attempt.files)
            priority = Priority.NORMAL if attempt.purpose is Purpose.PRACTICE else Priority.LIVE
            entry = Entry(
                problem,
                Submission(files, language=attempt.language),
                attempt.team_id,
                Priority.REJUDGE if is_rejudge else priority,
            )
            judge = replace(self.judge, reuse_runs=False) if is_rejudge else self.judge
            return problem, judge.results([entry])[0]
        except Exception as error:
            cause = JudgeError(str(error)) if isinstance(error, InputError) else error
            nothing = Problem(edition.problem_id, edition.title, Path(), Group("", (), None))
            return nothing, Result(Verdict.JE, None, None, judge_error("", cause).message)
