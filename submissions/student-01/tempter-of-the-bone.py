def find(maze, ch):
    for y, row in enumerate(maze):
        if ch in row:
            return y, row.index(ch)


def escape(maze, y, x, left, door):
    distance = abs(y - door[0]) + abs(x - door[1])
    if distance == 0:
        return left == 0
    # every detour adds an even number of steps
    if distance > left or (left - distance) % 2 == 1:
        return False
    maze[y][x] = "X"
    for ny, nx in ((y, x + 1), (y + 1, x), (y, x - 1), (y - 1, x)):
        if 0 <= ny < len(maze) and 0 <= nx < len(maze[0]) and maze[ny][nx] != "X":
            if escape(maze, ny, nx, left - 1, door):
                return True
    maze[y][x] = "."
    return False


n, m, t = map(int, input().split())
while n > 0:
    maze = [list(input()) for _ in range(n)]
    y, x = find(maze, "S")
    print("YES" if escape(maze, y, x, t, find(maze, "D")) else "NO")
    n, m, t = map(int, input().split())
