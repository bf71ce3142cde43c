"""One worker's sandboxes: one for each toolchain, started on demand and replaced if it dies."""

import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from labjudge.judging.shared import Shared
from labjudge.languages.toolchain import Toolchain
from labjudge.sandbox.base import Sandbox, SandboxGone
from labjudge.sandbox.choice import open_sandbox
from labjudge.sandbox.command import View

T = TypeVar("T")
_ATTEMPTS = 3


class Cancelled(Exception):
    """The job in hand is no longer wanted."""


@dataclass(slots=True)
class Slot:
    sandbox: Sandbox
    loaded_key: str | None = None

    def load(self, key: str, files: Mapping[str, bytes]) -> None:
        if key != self.loaded_key:
            self.loaded_key = None
            self.sandbox.load_program(files)
            self.loaded_key = key


class Workspace:
    """Use it from the worker's thread; only `cancel` may be called from another."""

    def __init__(self, shared: Shared) -> None:
        self.shared = shared
        self._slots: dict[tuple[str, Path | None], Slot] = {}
        self._lock = threading.Lock()
        self._busy: Slot | None = None
        self._is_cancelled = False

    def begin_job(self) -> None:
        self._is_cancelled = False

    def cancel(self) -> None:
        with self._lock:
            self._is_cancelled = True
            if self._busy:
                self._busy.sandbox.interrupt()

    def check_cancelled(self) -> None:
        if self._is_cancelled:
            raise Cancelled

    def use(
        self,
        toolchain: Toolchain,
        action: Callable[[Slot], T],
        alone: bool = False,
        also_shown: Path | None = None,
    ) -> T:
        """The action is done again, from the start, if the supervisor dies under it."""
        with self.shared.gate.enter(alone):
            for _ in range(_ATTEMPTS - 1):
                try:
                    return self._attempt(toolchain, action, also_shown)
                except SandboxGone:
                    continue
            return self._attempt(toolchain, action, also_shown)

    def close(self) -> None:
        for slot in self._slots.values():
            slot.sandbox.interrupt()
        while self._slots:
            self._slots.popitem()[1].sandbox.close()

    def _attempt(
        self, toolchain: Toolchain, action: Callable[[Slot], T], also_shown: Path | None
    ) -> T:
        self.check_cancelled()
        key = toolchain.fingerprint, also_shown
        if key not in self._slots:
            shown = (*toolchain.shown, also_shown) if also_shown else toolchain.shown
            view = View(shown, toolchain.hidden + self.shared.hidden)
            sandbox = open_sandbox(self.shared.sandbox, view, self.shared.unconfined_uid)
            self._slots[key] = Slot(sandbox)
        slot = self._slots[key]
        try:
            with self._lock:
                self.check_cancelled()
                self._busy = slot
            return action(slot)
        except SandboxGone:
            self._slots.pop(key).sandbox.close()
            self.check_cancelled()
            raise
        finally:
            with self._lock:
                self._busy = None
