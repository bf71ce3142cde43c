"""Reads a plain folder of cases."""

from pathlib import Path

from labjudge.fileio.folders import entries


def holds_cases(directory: Path) -> bool:
    return any(entry.name.lower().endswith(".in") for entry in entries(directory))
