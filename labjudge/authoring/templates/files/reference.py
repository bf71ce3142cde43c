"""Makes the answers. `judge regen` runs it on every input."""

from pathlib import Path

numbers = [int(word) for word in Path("input.txt").read_text().split()[1:]]

best = ending_here = numbers[0]
for number in numbers[1:]:
    ending_here = max(ending_here, 0) + number
    best = max(best, ending_here)
Path("output.txt").write_text(f"{best}\n")
