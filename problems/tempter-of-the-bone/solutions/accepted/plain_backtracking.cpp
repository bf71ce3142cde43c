// Backtracking with no pruning at all, which is fast enough in C++.
#include <iostream>
#include <string>
using namespace std;

const int DR[] = {1, -1, 0, 0}, DC[] = {0, 0, 1, -1};
int n, m, t;
string grid[6];

bool dfs(int r, int c, int step) {
    if (grid[r][c] == 'D') return step == t;
    if (step == t) return false;
    char cell = grid[r][c];
    grid[r][c] = 'X';
    for (int d = 0; d < 4; d++) {
        int nr = r + DR[d], nc = c + DC[d];
        if (nr < 0 || nr >= n || nc < 0 || nc >= m || grid[nr][nc] == 'X') continue;
        if (dfs(nr, nc, step + 1)) return true;
    }
    grid[r][c] = cell;
    return false;
}

int main() {
    while (cin >> n >> m >> t && n != 0) {
        int sr = 0, sc = 0;
        for (int r = 0; r < n; r++) {
            cin >> grid[r];
            for (int c = 0; c < m; c++)
                if (grid[r][c] == 'S') sr = r, sc = c;
        }
        cout << (dfs(sr, sc, 0) ? "YES" : "NO") << '\n';
    }
}
