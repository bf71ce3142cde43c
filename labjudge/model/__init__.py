"""Frozen records and enums that every other layer shares. No I/O."""
