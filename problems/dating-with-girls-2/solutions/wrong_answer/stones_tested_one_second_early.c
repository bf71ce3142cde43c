/* Wrong: a stone is tested at the time of leaving for it, not the time of arriving. */
#include <stdio.h>
#include <string.h>

struct state {
    int row, col, time;
};

static const int DR[] = {1, -1, 0, 0}, DC[] = {0, 0, 1, -1};
static char grid[100][101];
static char seen[100][100][10];
static struct state queue[100 * 100 * 10];

static int bfs(int rows, int cols, int k) {
    int head = 0, tail = 0;
    memset(seen, 0, sizeof seen);
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++)
            if (grid[r][c] == 'Y') {
                queue[tail++] = (struct state){r, c, 0};
                seen[r][c][0] = 1;
            }
    while (head < tail) {
        struct state now = queue[head++];
        if (grid[now.row][now.col] == 'G') return now.time;
        for (int d = 0; d < 4; d++) {
            int r = now.row + DR[d], c = now.col + DC[d], t = now.time + 1;
            if (r < 0 || r >= rows || c < 0 || c >= cols) continue;
            if (grid[r][c] == '#' && now.time % k != 0) continue;
            if (seen[r][c][t % k]) continue;
            seen[r][c][t % k] = 1;
            queue[tail++] = (struct state){r, c, t};
        }
    }
    return -1;
}

int main(void) {
    int count, rows, cols, k;
    if (scanf("%d", &count) != 1) return 0;
    while (count-- > 0 && scanf("%d %d %d", &rows, &cols, &k) == 3) {
        for (int r = 0; r < rows; r++)
            if (scanf("%100s", grid[r]) != 1) return 0;
        int answer = bfs(rows, cols, k);
        if (answer < 0)
            puts("Please give me another chance!");
        else
            printf("%d\n", answer);
    }
    return 0;
}
