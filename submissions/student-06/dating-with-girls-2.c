#include <stdio.h>
#include <string.h>

char map[101][101];
int seen[101][101];
int queue[10001][3];
int dx[4] = {1, 0, -1, 0};
int dy[4] = {0, 1, 0, -1};

int main() {
  int T, R, C, K;
  scanf("%d", &T);
  while (T > 0) {
    T--;
    scanf("%d %d %d", &R, &C, &K);
    memset(seen, 0, sizeof(seen));
    for (int i = 0; i < R; i++) {
      scanf("%s", map[i]);
      char *p = strchr(map[i], 'Y');
      if (p != NULL) {
        queue[0][0] = i;
        queue[0][1] = p - map[i];
        queue[0][2] = 0;
        seen[i][p - map[i]] = 1;
      }
    }
    int size = 1, result = -1;
    for (int i = 0; i < size; i++) {
      for (int d = 0; d < 4; d++) {
        int x = queue[i][0] + dx[d], y = queue[i][1] + dy[d], t = queue[i][2] + 1;
        if (x < 0 || x >= R || y < 0 || y >= C || seen[x][y]) continue;
        if (map[x][y] == '#' && t % K != 0) continue;
        if (map[x][y] == 'G') result = t;
        seen[x][y] = 1;
        queue[size][0] = x;
        queue[size][1] = y;
        queue[size][2] = t;
        size++;
      }
    }
    if (result < 0) printf("Please give me another chance!\n");
    else printf("%d\n", result);
  }
  return 0;
}
