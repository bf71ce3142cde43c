# Too slow: with no pruning it tries every walk, even when parity alone says NO.


def dfs(grid, r, c, left):
    if grid[r][c] == "D":
        return left == 0
    if left == 0:
        return False
    cell = grid[r][c]
    grid[r][c] = "X"
    for dr, dc in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        nr, nc = r + dr, c + dc
        if 0 <= nr < len(grid) and 0 <= nc < len(grid[0]) and grid[nr][nc] != "X":
            if dfs(grid, nr, nc, left - 1):
                return True
    grid[r][c] = cell
    return False


while True:
    n, m, t = map(int, input().split())
    if n == 0:
        break
    grid = [list(input().strip()) for _ in range(n)]
    r, c = next((r, c) for r in range(n) for c in range(m) if grid[r][c] == "S")
    print("YES" if dfs(grid, r, c, t) else "NO")
