"""The queue is the database's unfinished judgements, so a restart finds it as it was."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

from labjudge.contest.records import Attempt, Contest, Judgement
from labjudge.contest.rejudging import State, adopt
from labjudge.contest.store import Store
from labjudge.contest.verdicts import trimmed
from labjudge.fileio.plain_data import to_json
from labjudge.model.result import Result
from labjudge.model.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Ticket:
    """A submission's place in the queue."""

    judgement_id: int
    attempt_id: int
    team_id: str
    rejudge_edition_id: int | None = None
    """None for a live one, which is judged on whatever edition is then in use."""


def live_tickets(store: Store) -> list[Ticket]:
    rows = store.sql.execute(
        "SELECT j.id, a.id, team_id FROM judgements j INDEXED BY queue"
        " JOIN attempts a ON a.id = attempt_id"
        " WHERE judgement IS NULL AND rejudge_id IS NULL ORDER BY j.id"
    )
    return [Ticket(*row) for row in rows]


def rejudge_tickets(store: Store, most: int) -> list[Ticket]:
    """The latest rejudge first, so that one of a single submission need not wait for a big one."""
    rows = store.sql.execute(
        "SELECT j.id, a.id, team_id, edition_id FROM judgements j INDEXED BY queue"
        " JOIN attempts a ON a.id = attempt_id"
        " JOIN rejudged_problems USING (rejudge_id, problem_id)"
        " WHERE judgement IS NULL AND j.rejudge_id > 0 ORDER BY j.rejudge_id DESC, j.id LIMIT ?",
        (most,),
    )
    return [Ticket(*row) for row in rows]


def record(store: Store, ticket: Ticket, judgement: Judgement, result: Result) -> None:
    """A ticket that has been recorded or dropped meanwhile is left alone."""
    report = zlib.compress(to_json(trimmed(result)).encode())
    with store.change() as change:
        attempt = change.contest.attempts[ticket.attempt_id]
        is_rejudge = ticket.rejudge_edition_id is not None
        in_use = change.contest.problems[attempt.problem_id].edition
        if not is_rejudge and in_use.id != judgement.edition_id:
            return  # The problem was fixed under it. It stays in the queue.
        query = "UPDATE judgements SET judgement = ?, report = ? WHERE id = ? AND judgement IS NULL"
        if not change.sql.execute(query, (to_json(judgement), report, judgement.id)).rowcount:
            return
        query = "SELECT state FROM judgements j JOIN rejudges r ON r.id = rejudge_id WHERE j.id = ?"
        if change.sql.execute(query, (judgement.id,)).fetchone() in (None, (State.APPLIED,)):
            adopt(change, attempt, judgement, is_rejudge)


def judge_errors(contest: Contest) -> list[Attempt]:
    return [
        attempt
        for attempt in contest.attempts.values()
        if attempt.judgement and attempt.judgement.verdict is Verdict.JE and not attempt.is_ignored
    ]


def retry(store: Store, attempt_ids: Iterable[int]) -> None:
    """Queues those that are JEs again. There is no verdict to lose, so nothing to preview."""
    with store.change() as change:
        failed = {attempt.id for attempt in judge_errors(change.contest)}
        queued = {ticket.attempt_id for ticket in live_tickets(store)}
        for attempt_id in sorted(failed.intersection(attempt_ids) - queued):
            change.insert("judgements", attempt_id=attempt_id)


def set_ignored(store: Store, attempt_id: int, is_ignored: bool) -> None:
    with store.change() as change:
        change.update_attempt(attempt_id, "is_ignored", is_ignored)
