"""Toolchains, as data: which files are whose, and how to build and start them."""
