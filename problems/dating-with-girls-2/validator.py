"""Exits with 0 if standard input is exactly as statement.md describes it."""

import sys


class Lines:
    def __init__(self, data: bytes) -> None:
        *self._lines, self._rest = data.split(b"\n")
        self._number = 0

    def require(self, condition: bool, complaint: str) -> None:
        if not condition:
            sys.exit(f"line {self._number}: {complaint}")

    def take(self) -> bytes:
        self._number += 1
        self.require(self._number <= len(self._lines), "is missing, or has no line end")
        return self._lines[self._number - 1]

    def take_numbers(self, count: int) -> list[int]:
        words = self.take().split(b" ")
        self.require(len(words) == count, f"must be {count} number(s), with single blanks between")
        for word in words:
            is_plain = word.isdigit() and len(word) < 10 and word == b"%d" % int(word)
            self.require(is_plain, "a number must be 1 to 9 digits, with no leading zero")
        return [int(word) for word in words]

    def take_end(self) -> None:
        self._number += 1
        self.require(self._number > len(self._lines) and not self._rest, "the input must end here")


def main() -> None:
    lines = Lines(sys.stdin.buffer.read())
    (count,) = lines.take_numbers(1)
    lines.require(1 <= count <= 50, "the number of mazes must be from 1 to 50")
    total_cells = 0
    for _ in range(count):
        height, width, period = lines.take_numbers(3)
        lines.require(1 <= height <= 100 and 1 <= width <= 100, "R and C must be from 1 to 100")
        lines.require(2 <= period <= 10, "K must be from 2 to 10")
        total_cells += height * width
        lines.require(total_cells <= 20_000, "the mazes have more than 20,000 cells together")
        cells = b""
        for _ in range(height):
            row = lines.take()
            lines.require(len(row) == width, f"the row must have {width} characters")
            lines.require(not row.strip(b".#YG"), "a cell must be one of . # Y G")
            cells += row
        lines.require(cells.count(b"Y") == cells.count(b"G") == 1, "a maze needs one Y and one G")
    lines.take_end()


if __name__ == "__main__":
    main()
