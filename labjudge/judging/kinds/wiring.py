"""The pipes between a program and an interactor.

We hold every end until the program that uses it has ended and that has been noted. So neither
side sees the end of its input early, neither dies of a broken pipe, and it is known which of the
two ended first.
"""

import contextlib
import os
import select
import tempfile
import threading
from collections.abc import Callable

from labjudge.model.limits import KIB
from labjudge.model.text import printable_lines
from labjudge.sandbox.link import Clock, Link

PROGRAM, INTERACTOR = 0, 1

_LOOK_MS = 5
_DIALOGUE_BYTES = 2 * KIB
_MARKS = (b"> ", b"< ")


class Wiring:
    def __init__(self, keeps_dialogue: bool) -> None:
        """To keep the dialogue, all of it passes through this process, which is slower."""
        self._is_closing = False
        self._open_fds: set[int] = set()
        self._relays: list[threading.Thread] = []
        self._said: list[tuple[int, bytes]] = []
        self._said_bytes = 0
        self._clock_file = tempfile.TemporaryFile()  # noqa: SIM115 (`close` does it)
        try:
            queries_out, queries_in = self._channel(PROGRAM, keeps_dialogue)
            replies_out, replies_in = self._channel(INTERACTOR, keeps_dialogue)
        except OSError:
            self.close()
            raise
        clock_fd = self._clock_file.fileno()
        self.program = Link(replies_out, queries_in, Clock(clock_fd, PROGRAM))
        self.interactor = Link(queries_out, replies_in, Clock(clock_fd, INTERACTOR))

    def hang_up(self, link: Link) -> None:
        """Ends the other side's input."""
        self._close(link.stdout_fd)

    def close(self) -> None:
        self._is_closing = True
        for relay in self._relays:
            relay.join()
        for fd in list(self._open_fds):
            self._close(fd)
        self._clock_file.close()

    def dialogue(self) -> str:
        """Line by line, in the order in which each line was ended."""
        lines, unfinished = [], [b"", b""]
        for side, chunk in self._said:
            *ended, unfinished[side] = (unfinished[side] + chunk).split(b"\n")
            lines += [_MARKS[side] + line.removesuffix(b"\r") for line in ended]
        lines += [_MARKS[side] + rest for side, rest in enumerate(unfinished) if rest]
        more = [b"..."] if self._said_bytes > _DIALOGUE_BYTES else []
        return printable_lines(b"\n".join(lines + more))

    def _channel(self, speaker: int, is_relayed: bool) -> tuple[int, int]:
        source, written = self._pipe()
        if not is_relayed:
            return source, written
        read, sink = self._pipe()
        os.set_blocking(sink, False)
        relay = threading.Thread(target=self._relay, args=(speaker, source, sink), daemon=True)
        relay.start()
        self._relays.append(relay)
        return read, written

    def _pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self._open_fds.update(ends)
        # Programs open /dev/stdin by name, as a user who may not be ours. Only Linux has a mode.
        with contextlib.suppress(OSError):
            os.fchmod(ends[0], 0o666)
        return ends

    def _relay(self, speaker: int, source: int, sink: int) -> None:
        def pass_on(chunk: bytes) -> None:
            if self._said_bytes < _DIALOGUE_BYTES:
                self._said.append((speaker, chunk[: _DIALOGUE_BYTES - self._said_bytes]))
            self._said_bytes += len(chunk)
            while chunk and not self._is_closing:
                if is_ready(sink, select.POLLOUT, _LOOK_MS):
                    with contextlib.suppress(BlockingIOError):
                        chunk = chunk[os.write(sink, chunk) :]

        drain(source, lambda: self._is_closing, pass_on)
        self._close(sink)

    def _close(self, fd: int) -> None:
        self._open_fds.remove(fd)
        os.close(fd)


def drain(fd: int, is_over: Callable[[], bool], take: Callable[[bytes], object]) -> None:
    """Reads until the input ends or it is over."""
    while not is_over():
        if is_ready(fd, select.POLLIN, _LOOK_MS):
            # A program can make the descriptor that it shares with us non-blocking.
            with contextlib.suppress(BlockingIOError):
                if not (chunk := os.read(fd, 64 * KIB)):
                    return
                take(chunk)


def is_ready(fd: int, event: int, wait_ms: int = 0) -> bool:
    poller = select.poll()
    poller.register(fd, event)
    return bool(poller.poll(wait_ms))
