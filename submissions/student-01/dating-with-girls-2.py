import sys
from collections import deque


def shortest(maze, k):
    height, width = len(maze), len(maze[0])
    y = next(i for i, row in enumerate(maze) if "Y" in row)
    x = maze[y].index("Y")

    # one layer of visited flags for each value of time % k
    visited = [[[False] * width for _ in range(height)] for _ in range(k)]
    visited[0][y][x] = True
    q = deque([(y, x, 0)])
    while q:
        y, x, time = q.popleft()
        time += 1
        layer = visited[time % k]
        for ny, nx in ((y - 1, x), (y + 1, x), (y, x - 1), (y, x + 1)):
            if 0 <= ny < height and 0 <= nx < width and not layer[ny][nx]:
                if maze[ny][nx] == "G":
                    return time
                if maze[ny][nx] != "#" or time % k == 0:
                    layer[ny][nx] = True
                    q.append((ny, nx, time))
    return None


data = sys.stdin.read().split()
pos = 1
for _ in range(int(data[0])):
    r, c, k = map(int, data[pos:pos + 3])
    result = shortest(data[pos + 3:pos + 3 + r], k)
    pos += 3 + r
    print("Please give me another chance!" if result is None else result)
