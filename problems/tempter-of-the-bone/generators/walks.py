"""Mazes built around a walk, with T at or near its length: few other walks will do, or none."""

from mazes import (
    COUNT,
    LONGEST_SIDE,
    Cell,
    Grid,
    between,
    fraction,
    one_of,
    print_mazes,
    strewn,
    with_ends,
)


def wander(height: int, width: int) -> list[Cell]:
    walk = [(between(0, height - 1), between(0, width - 1))]
    free = {(y, x) for y in range(height) for x in range(width)} - {walk[0]}

    def exits(cell: Cell) -> list[Cell]:
        y, x = cell
        return [near for near in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)) if near in free]

    # To prefer the cell with the fewest exits makes a walk that fills the grid.
    thrift = between(0, 1)
    while choices := exits(walk[-1]):
        walk.append(min(choices, key=lambda cell: thrift * len(exits(cell)) + fraction()))
        free.remove(walk[-1])
    return walk[: one_of(len(walk), between(2, len(walk)))]


def maze() -> tuple[Grid, int]:
    height, width = between(2, LONGEST_SIDE), between(2, LONGEST_SIDE)
    walk = wander(height, width)
    grid = strewn(height, width, one_of(30, 70, 100))
    for y, x in walk:
        grid[y][x] = "."
    return with_ends(grid, walk[0], walk[-1]), len(walk) - 1 + one_of(0, 0, 0, 0, 2, 2, -2, 1)


# A few mazes may each be harder than many.
print_mazes([maze() for _ in range(one_of(COUNT, COUNT, min(COUNT, 6)))])
