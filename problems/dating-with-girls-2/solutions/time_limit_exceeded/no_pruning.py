# Too slow: it never drops a state seen before, so each second goes over every reachable cell.


def solve(grid, rows, cols, k):
    current = {(r, c) for r in range(rows) for c in range(cols) if grid[r][c] == "Y"}
    for t in range(1, rows * cols * k + 1):
        following = set()
        for r, c in current:
            for nr, nc in ((r + 1, c), (r - 1, c), (r, c + 1), (r, c - 1)):
                if not (0 <= nr < rows and 0 <= nc < cols):
                    continue
                if grid[nr][nc] == "G":
                    return t
                if grid[nr][nc] != "#" or t % k == 0:
                    following.add((nr, nc))
        current = following
    return "Please give me another chance!"


for _ in range(int(input())):
    rows, cols, k = map(int, input().split())
    grid = [input().strip() for _ in range(rows)]
    print(solve(grid, rows, cols, k))
