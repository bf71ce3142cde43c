#include <iostream>
#include <queue>
#include <string>
#include <vector>
using namespace std;

struct State {
    int row, col, time;
};

int main() {
    int tests;
    cin >> tests;
    for (int test = 0; test < tests; test++) {
        int r, c, k;
        cin >> r >> c >> k;
        vector<string> g(r);
        queue<State> q;
        for (int i = 0; i < r; i++) {
            cin >> g[i];
            for (int j = 0; j < c; j++)
                if (g[i][j] == 'Y') q.push({i, j, 0});
        }

        // we are allowed to go back to a cell, so every second needs its own visited array
        int maxTime = r * c * k;
        vector<vector<char>> visited(maxTime + 1, vector<char>(r * c, 0));

        int dr[] = {-1, 1, 0, 0};
        int dc[] = {0, 0, -1, 1};
        int answer = -1;
        while (!q.empty() && answer < 0) {
            State s = q.front();
            q.pop();
            if (s.time == maxTime) break;  // give up
            for (int d = 0; d < 4; d++) {
                State n = {s.row + dr[d], s.col + dc[d], s.time + 1};
                if (n.row < 0 || n.row >= r || n.col < 0 || n.col >= c) continue;
                if (g[n.row][n.col] == '#' && n.time % k != 0) continue;
                if (visited[n.time][n.row * c + n.col]) continue;
                visited[n.time][n.row * c + n.col] = 1;
                if (g[n.row][n.col] == 'G') answer = n.time;
                q.push(n);
            }
        }

        if (answer < 0)
            cout << "Please give me another chance!" << endl;
        else
            cout << answer << endl;
    }
}
