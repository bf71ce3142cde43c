"""Reads problem directories and hand-ins into plain data. Runs nothing."""
