"""Dating with Girls (2), read straight off the statement: list where you can be at each second.

Slow on large mazes, on purpose: there is no shortcut here to get wrong.
"""

import sys
from math import inf

TOO_LARGE = 77
"""The exit code that declines a case, so that `judge regen` need not wait for a TLE."""
places_left = inf


def earliest_arrival(rows: list[str], period: int) -> int | None:
    global places_left
    maze = {(y, x): cell for y, row in enumerate(rows) for x, cell in enumerate(row)}
    places = {place for place, cell in maze.items() if cell == "Y"}
    (goal,) = (place for place, cell in maze.items() if cell == "G")
    # A longer walk is on some cell twice at the same time modulo the period, and would be
    # shorter without the part in between.
    for time in range(1, len(maze) * period + 1):
        places = {
            place
            for y, x in places
            for place in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1))
            if place in maze and (maze[place] != "#" or time % period == 0)
        }
        if goal in places:
            return time
        places_left -= len(places)
        if places_left < 0:
            sys.exit(TOO_LARGE)
    return None


def main() -> None:
    tokens = sys.stdin.read().split()
    count = int(tokens.pop(0)) if tokens else 0
    for _ in range(count):
        if len(tokens) < 3:
            break
        height, width, period = map(int, tokens[:3])
        rows, tokens = tokens[3 : 3 + height], tokens[3 + height :]
        if len("".join(rows)) < height * width:
            break
        time = earliest_arrival(rows, period)
        print("Please give me another chance!" if time is None else time)


if __name__ == "__main__":
    places_left = 250_000
    main()
