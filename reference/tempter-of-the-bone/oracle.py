"""Tempter of the Bone, read straight off the statement: try every walk of T steps.

Slow on open mazes, on purpose: there is no pruning here to get wrong.
"""

import sys
from math import inf

Place = tuple[int, int]

TOO_LARGE = 77
"""The exit code that declines a case, so that `judge regen` need not wait for a TLE."""
walks_left = inf


def can_escape(rows: list[str], steps: int) -> bool:
    maze = {(y, x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}

    def can_extend(walk: list[Place]) -> bool:
        global walks_left
        walks_left -= 1
        if walks_left < 0:
            sys.exit(TOO_LARGE)
        if len(walk) == steps + 1:
            return maze[walk[-1]] == "D"
        y, x = walk[-1]
        for place in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if maze.get(place, "X") != "X" and place not in walk and can_extend([*walk, place]):
                return True
        return False

    (start,) = (place for place, cell in maze.items() if cell == "S")
    return can_extend([start])


def main() -> None:
    tokens = sys.stdin.read().split()
    while len(tokens) >= 3 and tokens[:3] != ["0", "0", "0"]:
        height, width, steps = map(int, tokens[:3])
        rows, tokens = tokens[3 : 3 + height], tokens[3 + height :]
        if len("".join(rows)) < height * width:
            break
        print("YES" if can_escape(rows, steps) else "NO")


if __name__ == "__main__":
    walks_left = 150_000
    main()
