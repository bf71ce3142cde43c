"""Tempter of the Bone: depth-first search with backtracking, over bit masks.

A plain search is slowest when the answer is NO, because it must try every walk. This one first
rules out what it can, at every step:

- reachability: cells that the walk has cut off are of no use;
- dead ends: nor is a cell that cannot be both entered and left;
- colours: on a chessboard a walk alternates colours, so it needs enough cells of each;
- a memo: many different walks leave the same useful cells behind.
"""

import sys
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

# A set of cells is an integer with bit `row * STRIDE + column` set for each. Rows are at most six
# wide, so a spare column keeps a sideways shift from landing in the next row. The stride is odd,
# so the even bits are the cells of one chessboard colour.
STRIDE = 7
BLACK = sum(1 << bit for bit in range(0, STRIDE * STRIDE, 2))


class Maze(NamedTuple):
    start: int
    door: int
    floor: int
    steps: int


def cells_marked(rows: list[str], mark: str) -> int:
    return sum(
        1 << (y * STRIDE + x)
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        if cell == mark
    )


def read_mazes(text: str) -> Iterator[Maze]:
    """Yield each whole maze up to `0 0 0` or the end of the text."""
    tokens = iter(text.split())
    while True:
        header = [int(token) for token in islice(tokens, 3)]
        if len(header) < 3 or not any(header):
            return
        height, width, steps = header
        rows = list(islice(tokens, height))
        if sum(map(len, rows)) < height * width:
            return
        yield Maze(cells_marked(rows, "S"), cells_marked(rows, "D"), cells_marked(rows, "."), steps)


def neighbours(cells: int) -> int:
    return cells << 1 | cells >> 1 | cells << STRIDE | cells >> STRIDE


def each_cell(cells: int) -> Iterator[int]:
    while cells:
        lowest = cells & -cells
        yield lowest
        cells ^= lowest


def within_reach(origin: int, floor: int, steps: int) -> int:
    """Return the cells of `floor` that are at most `steps` steps from `origin`."""
    reached = 0
    edge = origin
    for _ in range(steps):
        edge = neighbours(edge) & floor & ~reached
        if not edge:
            break
        reached |= edge
    return reached


def without_dead_ends(floor: int, ends: int) -> int:
    """Drop cells of `floor` until each has two neighbours among the rest and the walk's `ends`."""
    while True:
        cells = floor | ends
        left, right, above, below = cells << 1, cells >> 1, cells << STRIDE, cells >> STRIDE
        passable = (left & right) | (above & below) | ((left | right) & (above | below))
        if floor & passable == floor:
            return floor
        floor &= passable


def has_enough_of_each_colour(here: int, floor: int, steps: int) -> bool:
    """Tell whether `floor` can supply the `steps - 1` cells between here and the door."""
    same = floor & (BLACK if here & BLACK else ~BLACK)
    other = floor ^ same
    return other.bit_count() >= steps // 2 and same.bit_count() >= (steps - 1) // 2


def can_escape(maze: Maze) -> bool:
    """Tell whether some walk that repeats no cell ends at the door after exactly `maze.steps`."""
    changes_colour = bool(maze.start & BLACK) != bool(maze.door & BLACK)
    if changes_colour != (maze.steps % 2 == 1):
        return False
    doorstep = neighbours(maze.door)

    def can_finish(here: int, floor: int, steps: int) -> bool:
        if steps == 1:
            return bool(here & doorstep)
        floor = without_dead_ends(within_reach(here, floor, steps - 1), here | maze.door)
        return (
            bool(floor & doorstep)
            and has_enough_of_each_colour(here, floor, steps)
            and some_step_works(here, floor, steps)
        )

    # The memo comes after the pruning, which makes more positions equal.
    @cache
    def some_step_works(here: int, floor: int, steps: int) -> bool:
        return any(
            can_finish(there, floor ^ there, steps - 1)
            for there in each_cell(neighbours(here) & floor)
        )

    return can_finish(maze.start, maze.floor, maze.steps)


def main() -> None:
    for maze in read_mazes(sys.stdin.read()):
        print("YES" if can_escape(maze) else "NO")


if __name__ == "__main__":
    main()
