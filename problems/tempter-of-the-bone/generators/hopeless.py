"""Bare mazes whose door is too far for T, though T has the right parity.

A search that stops after T steps is done at once. One that walks on must try millions of walks.
"""

from mazes import COUNT, LONGEST_SIDE, Grid, between, one_of, print_mazes, strewn, with_ends


def maze() -> tuple[Grid, int]:
    last = LONGEST_SIDE - 1
    start = one_of(0, 1), one_of(0, last - 2)
    distance = 2 * last - sum(start)
    grid = with_ends(strewn(LONGEST_SIDE, LONGEST_SIDE, 0), start, (last, last))
    return grid, distance - 2 * between(1, (distance - 1) // 2)


print_mazes([maze() for _ in range(COUNT)])
