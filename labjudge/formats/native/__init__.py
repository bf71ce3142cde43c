"""Our own problem format, which docs/problem-format.md describes."""
