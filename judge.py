#!/usr/bin/env python3
"""Starts the same program as the installed `judge` command."""

import sys

if __name__ == "__main__":
    try:
        from labjudge.cli import main

        main()
    except ModuleNotFoundError as error:
        print(f"{error}. Run `make setup`, then `. .venv/bin/activate`.", file=sys.stderr)
        sys.exit(3)
