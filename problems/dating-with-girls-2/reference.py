"""Dating with Girls (2): breadth-first search over (row, column, time mod K).

The stones repeat every K seconds, so two visits to a cell at times that are equal modulo K have
the same future, and only the earlier one matters. That leaves R * C * K states.
"""

from __future__ import annotations

import sys
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

IMPOSSIBLE = "Please give me another chance!"
OUTSIDE = " "


class Maze(NamedTuple):
    rows: list[str]
    period: int


def read_mazes(text: str) -> Iterator[Maze]:
    """Yield the announced number of mazes, or as many whole ones as the text holds."""
    tokens = iter(text.split())
    for _ in range(int(next(tokens, "0"))):
        header = [int(token) for token in islice(tokens, 3)]
        if len(header) < 3:
            return
        height, width, period = header
        rows = list(islice(tokens, height))
        if sum(map(len, rows)) < height * width:
            return
        yield Maze(rows, period)


def earliest_arrival(maze: Maze) -> int | None:
    """Return the least time at which the goal can be reached, or None if it never can."""
    # With the rows in one string and a border around them, a step is one addition and needs
    # no bounds check.
    stride = len(maze.rows[0]) + 1
    border = OUTSIDE * stride
    cells = border + "".join(row + OUTSIDE for row in maze.rows) + border

    start = cells.index("Y")
    seen = [bytearray(len(cells)) for _ in range(maze.period)]
    seen[0][start] = True
    queue = deque([(start, 0)])
    while queue:
        here, time = queue.popleft()
        if cells[here] == "G":
            return time
        phase = (time + 1) % maze.period
        for there in (here - stride, here - 1, here + 1, here + stride):
            if seen[phase][there] or cells[there] == OUTSIDE:
                continue
            if cells[there] == "#" and phase != 0:
                continue
            seen[phase][there] = True
            queue.append((there, time + 1))
    return None


def main() -> None:
    for maze in read_mazes(sys.stdin.read()):
        time = earliest_arrival(maze)
        print(IMPOSSIBLE if time is None else time)


if __name__ == "__main__":
    main()
