#include <stdio.h>

int n, m, t;
char a[8][8];

int go(int i, int j, int steps) {
    if (i < 0 || i >= n || j < 0 || j >= m || a[i][j] == 'X') return 0;
    if (a[i][j] == 'D') return steps == t;
    if (steps == t) return 0;
    a[i][j] = 'X';  // the floor falls
    int ok = go(i + 1, j, steps + 1) || go(i, j + 1, steps + 1) ||
             go(i - 1, j, steps + 1) || go(i, j - 1, steps + 1);
    a[i][j] = '.';
    return ok;
}

int main() {
    while (scanf("%d %d %d", &n, &m, &t) == 3 && n + m + t > 0) {
        int ok = 0;
        for (int i = 0; i < n; i++) scanf("%s", a[i]);
        for (int i = 0; i < n; i++)
            for (int j = 0; j < m; j++)
                if (a[i][j] == 'S') ok = go(i, j, 0);
        printf(ok ? "YES\n" : "NO\n");
    }
    return 0;
}
