"""Reads files as people really save them, within stated limits."""
