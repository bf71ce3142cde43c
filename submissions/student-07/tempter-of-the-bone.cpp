#include <cstdlib>
#include <iostream>
using namespace std;

char maze[9][9];
int n, m, t, doorY, doorX;

// the maze has a wall all around it so there is no need to check the edges
bool run(int y, int x, int left)
{
    if (maze[y][x] == 'X') return false;
    if (maze[y][x] == 'D') return left == 0;
    if (abs(y - doorY) + abs(x - doorX) > left) return false;

    maze[y][x] = 'X';
    if (run(y - 1, x, left - 1) || run(y, x - 1, left - 1)) return true;
    if (run(y + 1, x, left - 1) || run(y, x + 1, left - 1)) return true;
    maze[y][x] = '.';
    return false;
}

int main()
{
    while (cin >> n >> m >> t && n)
    {
        int startY = 0, startX = 0;
        for (int y = 0; y <= n + 1; y++)
        {
            for (int x = 0; x <= m + 1; x++)
            {
                if (y == 0 || x == 0 || y > n || x > m) maze[y][x] = 'X';
                else cin >> maze[y][x];

                if (maze[y][x] == 'S') { startY = y; startX = x; }
                if (maze[y][x] == 'D') { doorY = y; doorX = x; }
            }
        }
        cout << (run(startY, startX, t) ? "YES" : "NO") << endl;
    }
    return 0;
}
