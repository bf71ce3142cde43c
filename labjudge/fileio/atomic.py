"""Replaces several files together: all of them, or none."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}


def replace_all(sources: Mapping[Path, Path | bytes]) -> None:
    """Gives each target the content of its source.

    Everything is first written beside its target, so a full disk fails before anything has
    changed. The renames that follow are undone if one fails, and Ctrl-C waits for them.
    """
    with ExitStack() as stack:
        staging = {
            folder: Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=folder)))
            for folder in {target.parent for target in sources}
        }
        moves = []
        for index, (target, source) in enumerate(sources.items()):
            new = staging[target.parent] / str(index)
            if isinstance(source, bytes):
                new.write_bytes(source)
            else:
                shutil.copyfile(source, new)
            if target.is_file():
                shutil.copymode(target, new)
            moves.append((new, target))

        with _stops_deferred():
            _rename_all(moves)


@contextmanager
def _stops_deferred() -> Iterator[None]:
    """A signal mask would not do: another thread takes the signal, and this one is interrupted."""
    received: list[int] = []
    try:
        with ExitStack() as handlers:
            # Python interrupts no other thread, and lets no other set a handler.
            if threading.current_thread() is threading.main_thread():
                for number in _STOP_SIGNALS:
                    usual = signal.signal(number, lambda got, _: received.append(got))
                    handlers.callback(signal.signal, number, usual)
            yield
    finally:
        for got in received:
            signal.raise_signal(got)


def _rename_all(moves: list[tuple[Path, Path]]) -> None:
    with ExitStack() as undo:
        for new, target in moves:
            if os.path.lexists(target) and not target.is_dir():
                old = target.rename(new.with_suffix(".old"))
                undo.callback(old.replace, target)
            new.replace(target)
            undo.callback(target.unlink)
        undo.pop_all()
