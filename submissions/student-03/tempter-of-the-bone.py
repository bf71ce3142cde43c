# try all the paths
MOVES = [(0, 1), (0, -1), (1, 0), (-1, 0)]


def search(i, j, time):
    if maze[i][j] == 'D':
        return time == T
    if time >= T:
        return False
    used[i][j] = True
    for di, dj in MOVES:
        a = i + di
        b = j + dj
        if a >= 0 and a < N and b >= 0 and b < M:
            if maze[a][b] != 'X' and not used[a][b]:
                if search(a, b, time + 1):
                    return True
    used[i][j] = False
    return False


while True:
    N, M, T = [int(x) for x in input().split()]
    if N == 0 and M == 0 and T == 0:
        break
    maze = []
    for i in range(N):
        maze.append(input())
    used = [[False] * M for i in range(N)]
    for i in range(N):
        for j in range(M):
            if maze[i][j] == 'S':
                if search(i, j, 0):
                    print('YES')
                else:
                    print('NO')
