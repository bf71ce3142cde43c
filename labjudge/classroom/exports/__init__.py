"""The files that `judge grade` writes."""
