"""Sides and T at their bounds, in mazes that are bare, solid or one winding corridor."""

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


def winding(height: int, width: int) -> tuple[Grid, int]:
    grid = strewn(height, width, 0)
    for y in range(1, height, 2):
        grid[y] = ["X"] * width
        grid[y][-(y % 4 == 1)] = "."
    door = height - 1, -(height % 4 in (1, 2))
    return with_ends(grid, (0, 0), door), len(open_cells(grid)) - 1 + one_of(0, 0, 0, -2, 2)


def maze() -> tuple[Grid, int]:
    height, width = one_of(2, LONGEST_SIDE, LONGEST_SIDE), one_of(2, LONGEST_SIDE, LONGEST_SIDE)
    if between(0, 3) == 0:
        return winding(height, width)
    start, door = two_cells(height, width)
    if between(0, 1):
        start, door = (0, 0), ((0, 1), (0, width - 1), (height - 1, width - 1))[between(0, 2)]
    grid = with_ends(strewn(height, width, one_of(0, 0, 0, 25, 100)), start, door)
    distance = abs(start[0] - door[0]) + abs(start[1] - door[1])
    cells = len(open_cells(grid))
    return grid, one_of(1, 2, distance, distance, distance + 2, cells - 2, cells - 1, cells, 48, 49)


print_mazes([maze() for _ in range(COUNT)])
