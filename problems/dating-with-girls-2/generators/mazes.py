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


MAX_CELLS = 20_000


def strewn(height: int, width: int, stone_percent: int) -> Grid:
    return [
        ["#" if fraction() * 100 < stone_percent else "." for _ in range(width)]
        for _ in range(height)
    ]


def with_ends(grid: Grid, start: Cell, goal: Cell) -> Grid:
    grid[start[0]][start[1]] = "Y"
    grid[goal[0]][goal[1]] = "G"
    return grid


def some_period() -> int:
    """Short periods come up most, as stones matter most with them."""
    return one_of(2, 3, 4, between(2, 10), between(2, 10))


def print_mazes(mazes: list[tuple[Grid, int]]) -> None:
    """Each is a grid and its K. One that would take the input past its limit is left out."""
    texts, cells = [], 0
    for grid, period in mazes:
        if cells + len(grid) * len(grid[0]) <= MAX_CELLS:
            cells += len(grid) * len(grid[0])
            rows = turned(grid)
            texts.append("\n".join([f"{len(rows)} {len(rows[0])} {period}", *map("".join, rows)]))
    print(len(texts), *texts, sep="\n")
