"""Runs a command under limits, confined. Knows nothing of problems or verdicts."""
