"""Finds, for students who fail only hidden cases, a small failing input that they may be shown."""

from labjudge.classroom.counterexamples.search import search_count, with_counterexamples

__all__ = ["search_count", "with_counterexamples"]
