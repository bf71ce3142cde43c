"""Checks that a problem is sound: its inputs, answers, solutions, referees and time limits."""
