"""Mazes with walls strewn at random. T mostly has the parity that a walk needs."""

from mazes import (
    COUNT,
    LONGEST_SIDE,
    Grid,
    between,
    one_of,
    open_cells,
    print_mazes,
    strewn,
    two_cells,
    with_ends,
)


def maze() -> tuple[Grid, int]:
    height, width = between(2, LONGEST_SIDE), between(2, LONGEST_SIDE)
    start, door = two_cells(height, width)
    grid = with_ends(strewn(height, width, one_of(0, 10, 20, 35)), start, door)
    distance = abs(start[0] - door[0]) + abs(start[1] - door[1])
    detours = between(0, max(len(open_cells(grid)) + 1 - distance, 0) // 2)
    return grid, distance + 2 * detours + one_of(0, 0, 0, 0, 0, 0, 1, -1)


print_mazes([maze() for _ in range(COUNT)])
