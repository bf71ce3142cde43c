#include <stdio.h>

char map[7][7];
int N, M, T;
int dx[4] = {1, 0, -1, 0};
int dy[4] = {0, 1, 0, -1};

int dfs(int x, int y, int t) {
  if (map[x][y] == 'D') return t == T;
  if (t == T) return 0;
  map[x][y] = 'X';
  for (int d = 0; d < 4; d++) {
    int nx = x + dx[d], ny = y + dy[d];
    if (nx < 0 || nx >= N || ny < 0 || ny >= M || map[nx][ny] == 'X') continue;
    if (dfs(nx, ny, t + 1)) return 1;
  }
  map[x][y] = '.'
  return 0;
}

int main() {
  while (scanf("%d %d %d", &N, &M, &T) == 3 && N != 0) {
    int sx = 0, sy = 0;
    for (int i = 0; i < N; i++) {
      scanf("%s", map[i]);
      for (int j = 0; j < M; j++) {
        if (map[i][j] == 'S') {
          sx = i;
          sy = j;
        }
      }
    }
    if (dfs(sx, sy, 0)) printf("YES\n");
    else printf("NO\n");
  }
  return 0;
}
