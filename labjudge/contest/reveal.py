"""Goes from the frozen board to the final one, a cell at a time and from the bottom up."""

from bisect import insort
from dataclasses import dataclass

from labjudge.contest.standings import Race, Row, frozen, place, ranked, row_of, standings


@dataclass(frozen=True, slots=True)
class Step:
    team_id: str
    problem_id: str | None
    """The cell that it turns over. None settles the team in its final place."""


@dataclass(frozen=True, slots=True)
class Reveal:
    race: Race
    before: tuple[Row, ...]
    after: tuple[Row, ...]
    steps: tuple[Step, ...]


def reveal_of(race: Race, secret_from_ms: int | None) -> Reveal:
    before, after = standings(frozen(race, secret_from_ms)), standings(race)
    final = {row.team_id: row for row in after}
    steps = []
    turned: set[Step] = set()
    unsettled = list(before)
    while unsettled:
        row = unsettled.pop()
        waiting = (Step(row.team_id, cell.problem_id) for cell in row.cells if cell.pending)
        step = next((step for step in waiting if step not in turned), Step(row.team_id, None))
        steps.append(step)
        if step.problem_id is not None:
            turned.add(step)
            row = _with_turned(row, final[row.team_id], turned)
            insort(unsettled, row, key=lambda other: place(race, other))
    return Reveal(race, tuple(before), tuple(after), tuple(steps))


def board_after(reveal: Reveal, step_count: int) -> list[Row]:
    final = {row.team_id: row for row in reveal.after}
    turned = set(reveal.steps[:step_count])
    rows = (_with_turned(row, final[row.team_id], turned) for row in reveal.before)
    return ranked(reveal.race, rows)


def _with_turned(row: Row, final: Row, turned: set[Step]) -> Row:
    cells = [
        last if Step(row.team_id, cell.problem_id) in turned else cell
        for cell, last in zip(row.cells, final.cells, strict=True)
    ]
    return row_of(row.team_id, cells)
