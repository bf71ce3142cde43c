"""What the generators share. Each is called as `NAME SEED SIZE`."""

import random
import sys

Cell = tuple[int, int]
Grid = list[list[str]]

if len(sys.argv) != 3 or not sys.argv[2].isdigit() or not 1 <= int(sys.argv[2]) <= 100:
    sys.exit(f"usage: {sys.argv[0]} SEED SIZE, with SIZE from 1 to 100")
SIZE = int(sys.argv[2])

# Of the module's methods, only `random` is promised to stay the same in every Python version.
fraction = random.Random(int(sys.argv[1]) * 101 + SIZE).random


def between(low: int, high: int) -> int:
    return low + int(fraction() * (high - low + 1))


def one_of(*numbers: int) -> int:
    return numbers[between(0, len(numbers) - 1)]


def two_cells(height: int, width: int) -> tuple[Cell, Cell]:
    first = between(0, height * width - 1)
    second = (first + between(1, height * width - 1)) % (height * width)
    return divmod(first, width), divmod(second, width)


def turned(grid: Grid) -> Grid:
    """One of its eight rotations and mirror images, so that no direction is favoured."""
    if between(0, 1):
        grid = [list(column) for column in zip(*grid, strict=True)]
    across = one_of(1, -1)
    return [row[::across] for row in grid[:: one_of(1, -1)]]


LONGEST_SIDE = min(3 + SIZE // 4, 6)
COUNT = min(1 + SIZE, 100)

# The statement promises that a plain search is fast enough, so an input allows it only so many.
_WALKS_PER_INPUT = 150_000


def strewn(height: int, width: int, wall_percent: int) -> Grid:
    return [
        ["X" if fraction() * 100 < wall_percent else "." for _ in range(width)]
        for _ in range(height)
    ]


def with_ends(grid: Grid, start: Cell, door: Cell) -> Grid:
    grid[start[0]][start[1]] = "S"
    grid[door[0]][door[1]] = "D"
    return grid


def open_cells(grid: Grid) -> set[Cell]:
    return {(y, x) for y, row in enumerate(grid) for x, cell in enumerate(row) if cell != "X"}


def print_mazes(mazes: list[tuple[Grid, int]]) -> None:
    """Each is a grid and its T, which is lowered where the maze would be too hard."""
    for grid, steps in mazes:
        rows = turned(grid)
        steps = _eased(grid, min(max(steps, 1), 49), _WALKS_PER_INPUT // len(mazes))
        print(f"{len(rows)} {len(rows[0])} {steps}", *map("".join, rows), sep="\n")
    print("0 0 0")


def _eased(grid: Grid, steps: int, most_walks: int) -> int:
    """Roughly, walks grow by 9/5 with each loop in the maze, and by 5/2 with each step."""
    cells = open_cells(grid)
    passages = sum(((y + 1, x) in cells) + ((y, x + 1) in cells) for y, x in cells)
    loops = max(passages - len(cells) + 1, 0)
    if len(cells) * 9**loops > most_walks * 5**loops:
        while 5**steps > most_walks * 2**steps:
            steps -= 2
    return steps
