// Breadth-first search with std::queue and a std::set of visited states.
#include <iostream>
#include <queue>
#include <set>
#include <string>
#include <tuple>
#include <vector>
using namespace std;

const int DR[] = {1, -1, 0, 0}, DC[] = {0, 0, 1, -1};

int bfs(const vector<string>& grid, int rows, int cols, int k) {
    queue<tuple<int, int, int>> todo;
    set<tuple<int, int, int>> seen;
    for (int r = 0; r < rows; r++)
        for (int c = 0; c < cols; c++)
            if (grid[r][c] == 'Y') {
                todo.emplace(r, c, 0);
                seen.emplace(r, c, 0);
            }
    while (!todo.empty()) {
        auto [r, c, t] = todo.front();
        todo.pop();
        if (grid[r][c] == 'G') return t;
        for (int d = 0; d < 4; d++) {
            int nr = r + DR[d], nc = c + DC[d];
            if (nr < 0 || nr >= rows || nc < 0 || nc >= cols) continue;
            if (grid[nr][nc] == '#' && (t + 1) % k != 0) continue;
            if (seen.insert({nr, nc, (t + 1) % k}).second) todo.emplace(nr, nc, t + 1);
        }
    }
    return -1;
}

int main() {
    int count;
    cin >> count;
    while (count--) {
        int rows, cols, k;
        cin >> rows >> cols >> k;
        vector<string> grid(rows);
        for (string& row : grid) cin >> row;
        int answer = bfs(grid, rows, cols, k);
        if (answer < 0)
            cout << "Please give me another chance!\n";
        else
            cout << answer << '\n';
    }
}
