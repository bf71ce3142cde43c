"""Runs a contest: its state, its queue and its standings. It knows nothing of HTTP."""
