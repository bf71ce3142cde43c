"""How the totals of a class are spread."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

_STEPS = 10


@dataclass(frozen=True, slots=True)
class Bar:
    from_percent: int
    """It takes the totals up to the next bar's. The last one is for full marks."""
    students: int
    height_percent: int


def histogram(totals: Sequence[Fraction], max_total: Fraction) -> list[Bar]:
    if not totals or max_total <= 0:
        return []
    counts = Counter(min(max(total * _STEPS // max_total, 0), _STEPS) for total in totals)
    tallest = max(counts.values())
    return [
        Bar(step * 100 // _STEPS, counts[step], -(-100 * counts[step] // tallest))
        for step in range(_STEPS + 1)
    ]
