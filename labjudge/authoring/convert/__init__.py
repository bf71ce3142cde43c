"""Writes a problem in another format, and says what that loses."""
