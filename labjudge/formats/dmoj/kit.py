"""DMOJ has no place for solutions or a statement, so they are found as beside plain cases."""

from labjudge.formats.plain.kit import read_kit

__all__ = ["read_kit"]
