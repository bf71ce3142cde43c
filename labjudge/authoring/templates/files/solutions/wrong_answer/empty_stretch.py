"""Allows an empty stretch. `judge verify` makes sure that some case catches this."""

from pathlib import Path

numbers = [int(word) for word in Path("input.txt").read_text().split()[1:]]

best = ending_here = 0
for number in numbers:
    ending_here = max(ending_here + number, 0)
    best = max(best, ending_here)
Path("output.txt").write_text(f"{best}\n")
