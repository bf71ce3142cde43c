"""Thin and winding mazes, in which the walk must lose time in front of one stone after another."""

from mazes import SIZE, Grid, between, one_of, print_mazes, some_period, strewn, with_ends


def thin() -> Grid:
    height, width = one_of(1, 1, 2), between(3, min(4 + SIZE, 100))
    grid = strewn(height, width, one_of(0, 0, 20))
    column = between(1, 3)
    while column < width - 1:
        for row in grid:
            row[column] = "#"
        column += one_of(2, 3, 4, 4, between(2, 11))
    return with_ends(grid, (0, one_of(0, 0, between(0, width - 2))), (height - 1, width - 1))


def winding() -> Grid:
    """The walls are two stones thick, which nobody can cross, so the walk is long."""
    lanes, width = between(2, max(2, (SIZE + 2) // 3)), between(3, max(3, SIZE))
    grid = strewn(1, width, 0)
    for lane in range(1, lanes):
        wall = strewn(2, width, 100)
        for row in wall:
            row[-(lane % 2)] = "."
        grid += [*wall, ["."] * width]
        if between(0, 1):
            grid[-1][between(1, width - 2)] = "#"
    return with_ends(grid, (0, 0), (len(grid) - 1, -(lanes % 2)))


count = min(1 + SIZE, 50)
grids = [winding() if SIZE > 4 and between(0, 5) == 0 else thin() for _ in range(count)]
print_mazes([(grid, some_period()) for grid in grids])
