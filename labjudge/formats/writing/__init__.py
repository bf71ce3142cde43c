"""What the writers share. A writer turns a problem into a `Package`, and touches no disk."""
