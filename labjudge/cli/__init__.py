"""The `judge` command: arguments in, tables and JSON out. No rules of its own."""

import gc
import io
import os
import signal
import sys
from typing import NoReturn


def main() -> NoReturn:
    """Runs the command line in `sys.argv`, and exits with its status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A terminal that cannot show a character is no reason to lose the results.
            stream.reconfigure(errors="backslashreplace")
    # Most of what start-up allocates is kept, and looking through it for cycles is a waste.
    gc.set_threshold(20_000)
    # So that `kill` cleans up just as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        from labjudge.cli.app import run_command_line

        status = run_command_line()
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        # Python would otherwise complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        status = 128 + signal.SIGPIPE
    gc.freeze()  # Or Python looks through it all once more as it exits.
    sys.exit(status)
