// Lab 3, problem A: BFS
#include <cstdio>
#include <cstring>
#include <queue>
using namespace std;

struct Node { int x, y, t; };

char mp[105][105];
bool vis[105][105][12];
int dir[4][2] = {{0, 1}, {1, 0}, {0, -1}, {-1, 0}};
int R, C, K;

int bfs(int sx, int sy) {
    memset(vis, false, sizeof(vis));
    queue<Node> q;
    q.push({sx, sy, 0});
    vis[sx][sy][0] = true;
    while (!q.empty()) {
        Node cur = q.front();
        q.pop();
        if (mp[cur.x][cur.y] == 'G') return cur.t;
        for (auto& d : dir) {
            Node nxt = {cur.x + d[0], cur.y + d[1], cur.t + 1};
            if (nxt.x < 0 || nxt.y < 0 || nxt.x >= R || nxt.y >= C) continue;
            if (mp[nxt.x][nxt.y] == '#' && nxt.t % K) continue;
            if (vis[nxt.x][nxt.y][nxt.t % K]) continue;
            vis[nxt.x][nxt.y][nxt.t % K] = true;
            q.push(nxt);
        }
    }
    return -1;
}

int main() {
    int cases;
    scanf("%d", &cases);
    while (cases--) {
        scanf("%d%d%d", &R, &C, &K);
        int sx = 0, sy = 0;
        for (int i = 0; i < R; i++) {
            scanf("%s", mp[i]);
            for (int j = 0; j < C; j++)
                if (mp[i][j] == 'Y') { sx = i; sy = j; }
        }
        int ans = bfs(sx, sy);
        if (ans == -1) printf("Please give me another chance!\n");
        else printf("%d\n", ans);
    }
    return 0;
}
