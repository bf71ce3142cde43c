"""Holds every input to the statement's First run section. The checker makes the second run's."""

from strict_input import Input

given = Input()
if given.line() != "encode":
    given.fail("expected `encode`")
given.integers(1, 0, 1_000_000_000)
given.end()
