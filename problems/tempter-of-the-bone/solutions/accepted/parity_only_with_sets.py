# Recursion over a set of open cells. Its only pruning is one parity test before the search.
import sys


def walk(here, door, left, floor):
    if here == door or left == 0:
        return here == door and left == 0
    r, c = here
    for there in ((r, c - 1), (r, c + 1), (r - 1, c), (r + 1, c)):
        if there in floor:
            floor.remove(there)
            if walk(there, door, left - 1, floor):
                return True
            floor.add(there)
    return False


def main():
    tokens = iter(sys.stdin.read().split())
    while True:
        n, m, t = int(next(tokens)), int(next(tokens)), int(next(tokens))
        if n == m == t == 0:
            break
        floor = set()
        for r in range(n):
            for c, cell in enumerate(next(tokens)):
                if cell == "S":
                    start = (r, c)
                elif cell != "X":
                    floor.add((r, c))
                if cell == "D":
                    door = (r, c)
        possible = (sum(start) + sum(door) + t) % 2 == 0 and walk(start, door, t, floor)
        print("YES" if possible else "NO")


main()
