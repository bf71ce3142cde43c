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
    count = 0
    while any(header := lines.take_numbers(3)):
        height, width, steps = header
        count += 1
        lines.require(count <= 100, "there are more than 100 mazes")
        lines.require(1 < height < 7 and 1 < width < 7, "N and M must be from 2 to 6")
        lines.require(0 < steps < 50, "T must be from 1 to 49")
        cells = b""
        for _ in range(height):
            row = lines.take()
            lines.require(len(row) == width, f"the row must have {width} characters")
            lines.require(not row.strip(b".XSD"), "a cell must be one of . X S D")
            cells += row
        lines.require(cells.count(b"S") == cells.count(b"D") == 1, "a maze needs one S and one D")
    lines.require(count > 0, "there must be a maze before 0 0 0")
    lines.take_end()


if __name__ == "__main__":
    main()
