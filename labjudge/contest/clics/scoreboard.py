"""The CLICS `scoreboard` object."""

from labjudge.contest.clics.reader import Feed
from labjudge.contest.clics.state import state_of
from labjudge.contest.clics.values import Json, number, optional_time_text, reltime_text, time_text
from labjudge.contest.race import public_race, race_of
from labjudge.contest.records import Contest, Style
from labjudge.contest.standings import Cell, Race, Row, frozen, standings


def scoreboard_of(contest: Contest, at_ms: int, is_public: bool) -> Json:
    race = public_race(contest, at_ms) if is_public else race_of(contest)
    since_start_ms = contest.clock.since_start_ms(at_ms)
    return scoreboard(race, state_of(contest, race, at_ms), at_ms, since_start_ms)


def scoreboard_of_feed(feed: Feed, is_public: bool) -> Json:
    """It is dated by the feed's last submission or change of state."""
    state, start_ms = dict(feed.state), feed.start_ms or 0
    secret_from_ms = feed.secret_from_ms if is_public else None
    if secret_from_ms is not None:
        state.update(finalized=None, end_of_updates=None)
    changes = [at_ms - start_ms for at_ms in state.values() if at_ms and feed.start_ms]
    since_start_ms = max([0, *changes, *(shot.at_ms for shot in feed.race.shots)])
    return scoreboard(
        frozen(feed.race, secret_from_ms),
        {key: optional_time_text(at_ms) for key, at_ms in state.items()},
        start_ms + since_start_ms,
        since_start_ms,
    )


def scoreboard(race: Race, state: Json, at_ms: int, since_start_ms: int) -> Json:
    return {**heading(state, at_ms, since_start_ms), "rows": rows_of(race)}


def heading(state: Json, at_ms: int, since_start_ms: int) -> Json:
    return {"time": time_text(at_ms), "contest_time": reltime_text(since_start_ms), "state": state}


def rows_of(race: Race) -> list[Json]:
    return [_row(race.style, row) for row in standings(race)]


def _row(style: Style, row: Row) -> Json:
    score: Json
    if style is Style.IOI:
        score = {"score": number(row.score)}
    else:
        score = {"num_solved": row.solved, "total_time": row.total_minutes}
    if row.last_minute is not None:
        score["time"] = row.last_minute
    problems = [_cell(style, cell) for cell in row.cells]
    return {"rank": row.rank, "team_id": row.team_id, "score": score, "problems": problems}


def _cell(style: Style, cell: Cell) -> Json:
    made: Json = {
        "problem_id": cell.problem_id,
        "num_judged": cell.judged,
        "num_pending": cell.pending,
    }
    if style is Style.IOI:
        made["score"] = number(cell.score)
    else:
        made["solved"] = cell.is_solved
    if cell.minute is not None:
        made["time"] = cell.minute
    return made
