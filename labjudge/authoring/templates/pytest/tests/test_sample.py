"""Students see the tests in this file. They carry no points."""

from stretches import best_sum


def test_example():
    assert best_sum([2, -3, 4, -1, 2]) == 5
