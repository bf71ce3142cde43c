# Breadth-first search with a deque and a set of (row, column, time mod K) tuples.
from collections import deque


def solve(grid, rows, cols, k):
    for r in range(rows):
        for c in range(cols):
            if grid[r][c] == "Y":
                start = (r, c)
    queue = deque([(start[0], start[1], 0)])
    seen = {(start[0], start[1], 0)}
    while queue:
        r, c, t = queue.popleft()
        if grid[r][c] == "G":
            return t
        for dr, dc in ((1, 0), (-1, 0), (0, 1), (0, -1)):
            nr, nc = r + dr, c + dc
            if not (0 <= nr < rows and 0 <= nc < cols):
                continue
            if grid[nr][nc] == "#" and (t + 1) % k != 0:
                continue
            state = (nr, nc, (t + 1) % k)
            if state not in seen:
                seen.add(state)
                queue.append((nr, nc, t + 1))
    return "Please give me another chance!"


for _ in range(int(input())):
    rows, cols, k = map(int, input().split())
    grid = [input().strip() for _ in range(rows)]
    print(solve(grid, rows, cols, k))
