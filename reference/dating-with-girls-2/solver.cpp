// Dating with Girls (2): advance the set of all possible positions one second at a time, with one
// bit set per row. There is no queue and no visited state, so it is unlikely to share a mistake
// with the breadth-first reference.

#include <bitset>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

namespace {

using Row = std::bitset<100>;
// Rows count from 1, between two empty rows that spare the bounds checks.
using Cells = std::vector<Row>;

struct Maze {
    int height = 0, width = 0, period = 0;
    int goal_row = 0, goal_column = 0;
    Cells start, all, free;
};

std::optional<Maze> read_maze(std::istream& in) {
    Maze maze;
    if (!(in >> maze.height >> maze.width >> maze.period)) return std::nullopt;
    maze.start = maze.all = maze.free = Cells(maze.height + 2);
    for (int y = 1; y <= maze.height; ++y) {
        std::string row;
        if (!(in >> row) || static_cast<int>(row.size()) < maze.width) return std::nullopt;
        for (int x = 0; x < maze.width; ++x) {
            maze.all[y][x] = true;
            maze.free[y][x] = row[x] != '#';
            maze.start[y][x] = row[x] == 'Y';
            if (row[x] == 'G') {
                maze.goal_row = y;
                maze.goal_column = x;
            }
        }
    }
    return maze;
}

std::optional<int> earliest_arrival(const Maze& maze) {
    Cells now = maze.start, next(now.size());
    // A shortest walk is never on one cell twice at the same time modulo the period.
    const int horizon = maze.height * maze.width * maze.period;
    for (int time = 1; time <= horizon; ++time) {
        const Cells& open = time % maze.period == 0 ? maze.all : maze.free;
        for (int y = 1; y <= maze.height; ++y) {
            next[y] = (now[y - 1] | now[y + 1] | now[y] << 1 | now[y] >> 1) & open[y];
        }
        now.swap(next);
        if (now[maze.goal_row][maze.goal_column]) return time;
    }
    return std::nullopt;
}

}  // namespace

int main() {
    int count = 0;
    std::cin >> count;
    while (count-- > 0) {
        const auto maze = read_maze(std::cin);
        if (!maze) break;
        const auto time = earliest_arrival(*maze);
        std::cout << (time ? std::to_string(*time) : "Please give me another chance!") << '\n';
    }
}
