"""Few sets that hold all that many sets do."""

from collections.abc import Sequence, Set


def greedy_cover(sets: Sequence[Set[int]]) -> list[int]:
    """Their indices. Of equally good sets it takes the first, and it keeps none that is idle."""
    missing = set[int]().union(*sets)
    chosen: list[int] = []
    while missing:
        best = max(range(len(sets)), key=lambda index: len(missing & sets[index]))
        chosen.append(best)
        missing -= sets[best]
    for index in list(chosen):
        if sets[index] <= set[int]().union(*(sets[other] for other in chosen if other != index)):
            chosen.remove(index)
    return chosen
