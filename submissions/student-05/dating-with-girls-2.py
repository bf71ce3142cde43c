from collections import deque


def solve():
    R, C, K = map(int, input().split())
    grid = [input() for i in range(R)]
    visited = [[[False] * K for i in range(R)] for j in range(C)]

    queue = deque()
    for i in range(R):
        for j in range(C):
            if grid[i][j] == "Y":
                queue.append((i, j, 0))

    answer = "Please give me another chance!"
    while len(queue) > 0:
        i, j, t = queue.popleft()
        if grid[i][j] == "G":
            answer = t
            break
        for x, y in [(i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)]:
            if x < 0 or y < 0 or x >= R or y >= C:
                continue
            if grid[x][y] == "#" and (t + 1) % K != 0:
                continue
            if not visited[x][y][(t + 1) % K]:
                visited[x][y][(t + 1) % K] = True
                queue.append((x, y, t + 1))
    print(answer)


tests = int(input())
for test in range(tests):
    solve()
