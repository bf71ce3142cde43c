/* Wrong: the walk may cross the door early and come back to it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const int DR[] = {0, 1, 0, -1}, DC[] = {1, 0, -1, 0};
static int n, m, t, door_r, door_c, found;
static char grid[6][7];
static char seen[6][6];

static void dfs(int r, int c, int step) {
    if (grid[r][c] == 'D' && step == t) {
        found = 1;
        return;
    }
    int spare = t - step - abs(r - door_r) - abs(c - door_c);
    if (spare < 0 || spare % 2 != 0) return;
    for (int d = 0; d < 4; d++) {
        int nr = r + DR[d], nc = c + DC[d];
        if (nr < 0 || nr >= n || nc < 0 || nc >= m) continue;
        if (grid[nr][nc] == 'X' || seen[nr][nc]) continue;
        seen[nr][nc] = grid[nr][nc] != 'D';
        dfs(nr, nc, step + 1);
        if (found) return;
        seen[nr][nc] = 0;
    }
}

int main(void) {
    while (scanf("%d %d %d", &n, &m, &t) == 3 && n != 0) {
        int start_r = 0, start_c = 0;
        for (int r = 0; r < n; r++) {
            if (scanf("%6s", grid[r]) != 1) return 0;
            for (int c = 0; c < m; c++) {
                if (grid[r][c] == 'S') start_r = r, start_c = c;
                if (grid[r][c] == 'D') door_r = r, door_c = c;
            }
        }
        found = 0;
        memset(seen, 0, sizeof seen);
        seen[start_r][start_c] = 1;
        dfs(start_r, start_c, 0);
        puts(found ? "YES" : "NO");
    }
    return 0;
}
