from collections import deque

# same idea as the first problem: BFS, then see if the dog is fast enough
while True:
    N, M, T = map(int, input().split())
    if N == 0:
        break
    grid = [input() for i in range(N)]

    dist = {}
    queue = deque()
    for i in range(N):
        for j in range(M):
            if grid[i][j] == "S":
                dist[(i, j)] = 0
                queue.append((i, j))

    answer = "NO"
    while len(queue) > 0:
        i, j = queue.popleft()
        if grid[i][j] == "D" and dist[(i, j)] <= T:
            answer = "YES"
        for x, y in [(i + 1, j), (i - 1, j), (i, j + 1), (i, j - 1)]:
            if 0 <= x < N and 0 <= y < M and grid[x][y] != "X" and (x, y) not in dist:
                dist[(x, y)] = dist[(i, j)] + 1
                queue.append((x, y))
    print(answer)
