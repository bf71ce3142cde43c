"""Lets one worker have the machine to itself for a moment."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._running = 0
        self._wanting_alone = 0

    @contextmanager
    def enter(self, alone: bool) -> Iterator[None]:
        """Nobody new gets in while a worker waits to be alone, or it might wait for ever."""
        with self._changed:
            if alone:
                self._wanting_alone += 1
                self._changed.wait_for(lambda: self._running == 0)
            else:
                self._changed.wait_for(lambda: self._wanting_alone == 0)
            self._running += 1
        try:
            yield
        finally:
            with self._changed:
                self._running -= 1
                self._wanting_alone -= alone
                self._changed.notify_all()
