#include <stdio.h>

#define MAX 100

char maze[MAX][MAX + 1];
int best[MAX][MAX][10];
int qr[MAX * MAX * 10], qc[MAX * MAX * 10], qt[MAX * MAX * 10];
int front, back, rows, cols, k;

void visit(int r, int c, int t)
{
    if (r < 0 || c < 0 || r >= rows || c >= cols)
        return;
    if (maze[r][c] == '#' && t % k != 0)
        return;
    if (best[r][c][t % k] != -1)
        return;
    best[r][c][t % k] = t;
    qr[back] = r;
    qc[back] = c;
    qt[back] = t;
    back++;
}

int main(void)
{
    int n, r, c, t, answer;

    scanf("%d", &n);
    while (n--) {
        scanf("%d %d %d", &rows, &cols, &k);
        front = back = 0;
        for (r = 0; r < rows; r++) {
            scanf("%s", maze[r]);
            for (c = 0; c < cols; c++) {
                for (t = 0; t < k; t++)
                    best[r][c][t] = -1;
                if (maze[r][c] == 'Y')
                    visit(r, c, 0);
            }
        }
        answer = -1;
        for (; front < back && answer == -1; front++) {
            r = qr[front];
            c = qc[front];
            t = qt[front];
            if (maze[r][c] == 'G')
                answer = t;
            visit(r - 1, c, t + 1);
            visit(r + 1, c, t + 1);
            visit(r, c - 1, t + 1);
            visit(r, c + 1, t + 1);
        }
        if (answer == -1)
            printf("Please give me another chance!\n");
        else
            printf("%d\n", answer);
    }
    return 0;
}
