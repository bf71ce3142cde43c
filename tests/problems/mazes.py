"""The two input formats as the statements give them, written apart from every solver's reader."""

import re
from typing import NamedTuple

from hypothesis import strategies as st

DATING = "dating-with-girls-2"
TEMPTER = "tempter-of-the-bone"


class Maze(NamedTuple):
    rows: tuple[str, ...]
    number: int  # K in one problem, T in the other.

    @property
    def height(self):
        return len(self.rows)

    @property
    def width(self):
        return len(self.rows[0])

    def text(self):
        return "\n".join([f"{self.height} {self.width} {self.number}", *self.rows, ""])


class Format(NamedTuple):
    """What one statement allows. Each range is inclusive."""

    ends: str
    obstacle: str
    sides: tuple[int, int]
    numbers: tuple[int, int]
    counts: tuple[int, int]
    max_cells: int
    counted: bool  # Whether a count comes first, as opposed to `0 0 0` last.

    def write(self, mazes):
        body = "".join(maze.text() for maze in mazes)
        return f"{len(mazes)}\n{body}" if self.counted else f"{body}0 0 0\n"

    def read(self, text):
        """Return the mazes of an input, or raise ValueError if it strays from the statement."""
        mazes = [
            Maze(tuple(rows.split()), int(number))
            for number, rows in re.findall(r"\d+ \d+ (\d+)\n((?:[^\d\s]+\n)+)", text)
        ]
        # Writing the mazes back checks the count, the headers and every blank at once.
        require(self.write(mazes) == text, "layout")
        require(within(len(mazes), self.counts), "number of mazes")
        require(total_cells(mazes) <= self.max_cells, "number of cells")
        for maze in mazes:
            cells = "".join(maze.rows)
            require(within(maze.height, self.sides) and within(maze.width, self.sides), "size")
            require(within(maze.number, self.numbers), "K or T")
            require(all(len(row) == maze.width for row in maze.rows), "row length")
            require(set(cells) <= {".", self.obstacle, *self.ends}, "character")
            require(all(cells.count(end) == 1 for end in self.ends), "start or goal")
        return mazes


FORMATS = {
    DATING: Format(
        ends="YG",
        obstacle="#",
        sides=(1, 100),
        numbers=(2, 10),
        counts=(1, 50),
        max_cells=20_000,
        counted=True,
    ),
    TEMPTER: Format(
        ends="SD",
        obstacle="X",
        sides=(2, 6),
        numbers=(1, 49),
        counts=(1, 100),
        max_cells=100 * 6 * 6,
        counted=False,
    ),
}


def require(condition, subject):
    if not condition:
        raise ValueError(f"bad {subject}")


def within(value, bounds):
    return bounds[0] <= value <= bounds[1]


def total_cells(mazes):
    return sum(maze.height * maze.width for maze in mazes)


@st.composite
def grids(draw, problem, *, sides, max_open=None):
    """Draw the rows of a maze. `max_open` caps its free cells, which keeps the oracle quick."""
    form = FORMATS[problem]
    height = draw(st.integers(*sides))
    width = draw(st.integers(max(sides[0], 2 if height == 1 else 1), sides[1]))
    area = height * width
    fewest = max(0, area - 2 - max_open) if max_open else 0
    obstacles = draw(st.integers(fewest, max(fewest, (area - 2) // 2)))
    cells = list((form.ends + form.obstacle * obstacles).ljust(area, "."))
    # A drawn seed costs one choice, where a drawn permutation would cost one for each cell.
    draw(st.randoms(use_true_random=True)).shuffle(cells)
    return tuple("".join(cells[y * width : (y + 1) * width]) for y in range(height))
