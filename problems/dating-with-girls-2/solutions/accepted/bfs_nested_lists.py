# Breadth-first search with a three-dimensional table of distances.
import sys
from collections import deque

DX = [0, 0, 1, -1]
DY = [1, -1, 0, 0]


def bfs(maze, n, m, k):
    dist = [[[-1] * k for _ in range(m)] for _ in range(n)]
    q = deque()
    for i in range(n):
        if "Y" in maze[i]:
            j = maze[i].index("Y")
            dist[i][j][0] = 0
            q.append((i, j, 0))
    while q:
        x, y, phase = q.popleft()
        if maze[x][y] == "G":
            return dist[x][y][phase]
        after = (phase + 1) % k
        for d in range(4):
            nx = x + DX[d]
            ny = y + DY[d]
            if nx < 0 or nx >= n or ny < 0 or ny >= m:
                continue
            if dist[nx][ny][after] == -1 and (maze[nx][ny] != "#" or after == 0):
                dist[nx][ny][after] = dist[x][y][phase] + 1
                q.append((nx, ny, after))
    return -1


def main():
    read = sys.stdin.readline
    for _ in range(int(read())):
        n, m, k = map(int, read().split())
        maze = [list(read().strip()) for _ in range(n)]
        answer = bfs(maze, n, m, k)
        print(answer if answer >= 0 else "Please give me another chance!")


main()
