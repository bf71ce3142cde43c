"""Kattis/ICPC problem packages, with what DOMjudge adds to them."""
