"""The longest sides that SIZE allows, ends in the corners or walled in, and K at its bounds."""

from mazes import SIZE, Grid, between, one_of, print_mazes, strewn, with_ends

SIDE = min(2 + SIZE, 100)


def maze(height: int, width: int) -> tuple[Grid, int]:
    grid = strewn(height, width, one_of(0, 0, 0, 10, 30, 100))
    if between(0, 3) == 0:
        for y, row in enumerate(grid):
            row[:] = ["#" if (x + y) % 2 else "." for x in range(width)]
    # With two rings of stones around the goal, a search has to visit every state.
    rings = one_of(0, 0, 1, 2)
    for row in grid[: rings + 1]:
        row[: rings + 1] = ["#"] * min(rings + 1, width)
    start, goal = (height - 1, width - 1), (0, 0)
    if between(0, 3) == 0:
        start, goal = goal, start
    return with_ends(grid, start, goal), one_of(2, 3, 9, 10, 10)


if between(0, 1):
    shapes = [(SIDE, SIDE)] * 2
else:
    shapes = [(one_of(1, 1, 2), one_of(2, 3, SIDE)) for _ in range(min(SIZE, 49))]
    shapes.insert(between(0, len(shapes)), (SIDE, SIDE))
print_mazes([maze(*shape) for shape in shapes])
