"""Replaces several files together: all of them, or none."""

import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_STOP_SIGNALS = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP}

Source = Path | bytes | Callable[[], BinaryIO] | None
"""A file to copy, the content, a way to open the content, or None to remove the target."""


def replace_all(sources: Mapping[Path, Source]) -> None:
    """Gives each target the content of its source, in order, and makes the folders that it needs.

    Everything is first written beside its target, so a full disk fails before anything has
    changed. The renames that follow are undone if one fails, and Ctrl-C waits for them.
    """
    with ExitStack() as undo, ExitStack() as stack:
        for folder in {target.parent for target in sources if sources[target] is not None}:
            _make_folder(folder, undo)
        staging = {
            folder: Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=folder)))
            for folder in {target.parent for target in sources}
        }
        moves = []
        for index, (target, source) in enumerate(sources.items()):
            new = staging[target.parent] / str(index)
            _stage(source, new)
            if source is not None and target.is_file():
                shutil.copymode(target, new)
            moves.append((new, target, source is None))

        with _stops_deferred():
            _rename_all(moves)
            undo.pop_all()


def flush_one(path: Path) -> None:
    """A file's content, or the names in a folder."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def flush_to_disk(folder: Path) -> None:
    """So that all that is in it outlasts a power cut."""
    for path in (*folder.rglob("*"), folder, folder.parent):
        if not path.is_symlink():
            flush_one(path)


def _make_folder(folder: Path, undo: ExitStack) -> None:
    def remove() -> None:
        with suppress(OSError):
            folder.rmdir()

    if not os.path.lexists(folder):
        _make_folder(folder.parent, undo)
        # It is there by now if it ends in `..`.
        folder.mkdir(exist_ok=True)
        undo.callback(remove)


def _stage(source: Source, new: Path) -> None:
    if isinstance(source, bytes):
        new.write_bytes(source)
    elif isinstance(source, Path):
        shutil.copyfile(source, new)
    elif source is not None:
        with source() as stream, new.open("wb") as file:
            shutil.copyfileobj(stream, file)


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


def _rename_all(moves: list[tuple[Path, Path, bool]]) -> None:
    with ExitStack() as undo:
        for new, target, is_removal in moves:
            if os.path.lexists(target) and not target.is_dir():
                old = target.rename(new.with_suffix(".old"))
                undo.callback(old.replace, target)
            if not is_removal:
                new.replace(target)
                undo.callback(target.unlink)
        undo.pop_all()
