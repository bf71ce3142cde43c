// Tempter of the Bone: find the lengths of all walks from S to D at once, by dynamic programming
// over a broken profile. It does not search or prune, so it is unlikely to share a mistake with
// the reference, and no maze is hard for it.
//
// A walk is a set of edges with no cycle that touches S and D once each, and every other cell
// twice or not at all. Cells are decided in reading order. All that the undecided cells need to
// know is which edges cross into them, and which of those are joined behind the border.

#include <algorithm>
#include <array>
#include <cstdint>
#include <iostream>
#include <map>
#include <string>
#include <vector>

namespace {

constexpr int kMaxWidth = 6;

// Each crossing edge has a label. Two edges with the same label from kFirstPiece up are the two
// ends of one piece of the walk.
using Label = std::uint8_t;
constexpr Label kNone = 0;
constexpr Label kAnchored = 1;  // The piece's other end is S or D.
constexpr Label kFirstPiece = 2;
constexpr Label kNewPiece = kFirstPiece + kMaxWidth;

// Entry x is the edge into column x from above; the last is the edge from the cell on the left.
using Border = std::array<Label, kMaxWidth + 1>;
constexpr int kSideways = kMaxWidth;

// For each border, bit n says that it can be reached with n edges.
using Lengths = std::uint64_t;
using Table = std::map<Border, Lengths>;

// Numbers the pieces from left to right, so that borders which mean the same are equal.
Border canonical(Border border) {
    std::array<Label, kNewPiece + 1> renamed{};
    Label unused = kFirstPiece;
    for (Label& label : border) {
        if (label < kFirstPiece) continue;
        if (renamed[label] == kNone) renamed[label] = unused++;
        label = renamed[label];
    }
    return border;
}

Table decide_cell(const Table& before, char cell, int x, bool last_column) {
    Table after;
    for (const auto& entry : before) {
        Border border = entry.first;
        const auto leave = [&](Label down, Label right) {
            if (last_column && right != kNone) return;
            border[x] = down;
            border[kSideways] = right;
            after[canonical(border)] |= entry.second << ((down != kNone) + (right != kNone));
        };

        // S and D act like floor with one anchored edge already coming in.
        std::array<Label, 3> incoming{};
        int count = 0;
        if (cell == 'S' || cell == 'D') incoming[count++] = kAnchored;
        if (border[x] != kNone) incoming[count++] = border[x];
        if (border[kSideways] != kNone) incoming[count++] = border[kSideways];

        if (count == 0) leave(kNone, kNone);
        if (cell == 'X') continue;
        if (count == 0) {
            leave(kNewPiece, kNewPiece);
        } else if (count == 1) {
            leave(incoming[0], kNone);
            leave(kNone, incoming[0]);
        } else if (count == 2) {
            const Label kept = std::min(incoming[0], incoming[1]);
            const Label dropped = std::max(incoming[0], incoming[1]);
            if (kept == dropped && kept != kAnchored) continue;  // This would close a cycle.
            std::replace(border.begin(), border.end(), dropped, kept);
            leave(kNone, kNone);
        }
    }
    return after;
}

Lengths walk_lengths(const std::vector<std::string>& rows, int width) {
    Table table{{Border{}, 1}};
    for (const std::string& row : rows) {
        for (int x = 0; x < width; ++x) table = decide_cell(table, row[x], x, x == width - 1);
    }
    return table[Border{}];
}

}  // namespace

int main() {
    int height, width, steps;
    while (std::cin >> height >> width >> steps && height != 0) {
        std::vector<std::string> rows(height);
        for (std::string& row : rows) {
            if (!(std::cin >> row) || static_cast<int>(row.size()) < width) return 0;
        }
        std::cout << (walk_lengths(rows, width) >> steps & 1 ? "YES" : "NO") << '\n';
    }
}
