# Wrong: a cell stays visited after backtracking, so it is never tried at another time.


def solve(grid, n, m, t):
    for r in range(n):
        for c in range(m):
            if grid[r][c] == "S":
                start_r, start_c = r, c
            elif grid[r][c] == "D":
                door_r, door_c = r, c
    seen = [[False] * m for _ in range(n)]

    def dfs(r, c, step):
        if grid[r][c] == "D":
            return step == t
        spare = t - step - abs(r - door_r) - abs(c - door_c)
        if spare < 0 or spare % 2 != 0:
            return False
        for dr, dc in ((-1, 0), (0, 1), (1, 0), (0, -1)):
            nr, nc = r + dr, c + dc
            if 0 <= nr < n and 0 <= nc < m and grid[nr][nc] != "X" and not seen[nr][nc]:
                seen[nr][nc] = True
                if dfs(nr, nc, step + 1):
                    return True
        return False

    if sum(row.count(".") for row in grid) + 1 < t:
        return False
    seen[start_r][start_c] = True
    return dfs(start_r, start_c, 0)


while True:
    n, m, t = map(int, input().split())
    if n == 0:
        break
    grid = [input().strip() for _ in range(n)]
    print("YES" if solve(grid, n, m, t) else "NO")
