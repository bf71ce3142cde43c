"""Finds small inputs on which programs fail."""

from labjudge.judging.counterexamples.records import ALL_FAILURES, Counterexample, Shrinking
from labjudge.judging.counterexamples.search import find_counterexamples, obstacle

__all__ = ["ALL_FAILURES", "Counterexample", "Shrinking", "find_counterexamples", "obstacle"]
