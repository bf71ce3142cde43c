"""Files and results by content hash."""
