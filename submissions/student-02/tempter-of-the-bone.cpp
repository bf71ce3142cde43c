// Lab 3, problem B: DFS
#include <cstdio>
#include <cstdlib>

char mp[10][10];
bool vis[10][10];
int dir[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
int N, M, T, ex, ey;

bool dfs(int x, int y, int t) {
    if (x == ex && y == ey) return t == T;
    int rest = T - t - abs(x - ex) - abs(y - ey);
    if (rest < 0 || rest & 1) return false;
    for (auto& d : dir) {
        int nx = x + d[0], ny = y + d[1];
        if (nx < 0 || ny < 0 || nx >= N || ny >= M) continue;
        if (mp[nx][ny] == 'X' || vis[nx][ny]) continue;
        vis[nx][ny] = true;
        bool ok = dfs(nx, ny, t + 1);
        vis[nx][ny] = false;
        if (ok) return true;
    }
    return false;
}

int main() {
    while (scanf("%d%d%d", &N, &M, &T) == 3 && N) {
        int sx = 0, sy = 0;
        for (int i = 0; i < N; i++) {
            scanf("%s", mp[i]);
            for (int j = 0; j < M; j++) {
                if (mp[i][j] == 'S') { sx = i; sy = j; }
                if (mp[i][j] == 'D') { ex = i; ey = j; }
            }
        }
        vis[sx][sy] = true;
        puts(dfs(sx, sy, 0) ? "YES" : "NO");
        vis[sx][sy] = false;
    }
    return 0;
}
