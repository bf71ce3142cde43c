"""Mazes of any shape, with stones strewn thinly or thickly."""

from mazes import (
    SIZE,
    Grid,
    between,
    one_of,
    print_mazes,
    some_period,
    strewn,
    two_cells,
    with_ends,
)


def maze() -> tuple[Grid, int]:
    # Slips show best in small mazes, so large inputs have some of those too.
    longest = min(one_of(4, 2 + SIZE // 2, 2 + SIZE), 2 + SIZE, 100)
    height, width = between(1, longest), between(2, longest)
    grid = strewn(height, width, one_of(15, 30, 45, 60, 75))
    return with_ends(grid, *two_cells(height, width)), some_period()


print_mazes([maze() for _ in range(min(1 + SIZE, 50))])
