"""Lists the files that a person meant to be in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from labjudge.model.errors import InputError
from labjudge.model.limits import size_in_words
from labjudge.model.submission import File

_TOOLS_OWN_NAMES = {
    *(".git", ".gitkeep", ".ds_store", "__macosx", "desktop.ini", "thumbs.db"),
    *("__pycache__", "venv", ".venv", "cmakefiles"),
}
_TOOLS_OWN_STARTS = ("._", "cmake-build-")
_TOOLS_OWN_ENDINGS = (".swp", ":zone.identifier")
_BACKUP_ENDINGS = ("~", ".bak", ".orig")
VENV_MARK = "pyvenv.cfg"
VENV_PARTS = {VENV_MARK, "bin", "include", "lib", "lib64", "share", "Include", "Lib", "Scripts"}
"""What to leave out of a folder that holds the mark: a venv may have any name, even `.`."""
MAX_DEPTH = 20


def is_tools_own(name: str) -> bool:
    """What only an editor, version control or a file manager would call a file."""
    lowered = name.lower()
    return (
        lowered.startswith(_TOOLS_OWN_STARTS)
        or lowered in _TOOLS_OWN_NAMES
        or lowered.endswith(_TOOLS_OWN_ENDINGS)
    )


def is_litter(name: str) -> bool:
    """That, and hidden files, backups and installed packages."""
    is_backup = name.lower().endswith(_BACKUP_ENDINGS)
    return is_tools_own(name) or name.startswith(".") or is_backup or name == "node_modules"


def entries(folder: Path, skip: Callable[[str], bool] = is_litter) -> Iterator[os.DirEntry[str]]:
    """Lazily and in no order, so that a caller can stop early in a huge folder."""
    try:
        with os.scandir(folder) as found:
            yield from (entry for entry in found if not skip(entry.name))
    except OSError as error:
        raise unreadable(folder, error) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError.at(path, f"cannot be read: {error.strerror}")


def bounded_content(path: Path, max_bytes: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(max_bytes + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if len(content) > max_bytes:
        raise InputError.at(path, f"is larger than {size_in_words(max_bytes)}")
    return content


def is_unreadable(error: InputError) -> bool:
    """Whether this machine could not open a file, as opposed to the file being wrong."""
    return isinstance(error.__cause__, OSError) and bool(error.__cause__.filename)


class Budget:
    """Counts the files of one hand-in or folder, and refuses as soon as there is too much."""

    def __init__(self, subject: Path, max_files: int, max_bytes: int) -> None:
        self._subject, self._max_files, self._max_bytes = subject, max_files, max_bytes
        self._files = self._bytes = 0

    def spend(self, size_bytes: int, depth: int = 0) -> None:
        self._files += 1
        self._bytes += size_bytes
        if self._files > self._max_files:
            raise InputError.at(self._subject, f"holds more than {self._max_files:,} files")
        if self._bytes > self._max_bytes:
            raise InputError.at(self._subject, f"is larger than {size_in_words(self._max_bytes)}")
        if depth > MAX_DEPTH:
            raise InputError.at(self._subject, f"has folders more than {MAX_DEPTH} deep")


def files_under(
    folder: Path,
    budget: Budget,
    skip: Callable[[str], bool] = is_litter,
    follows: Callable[[Path], bool] = lambda _: False,
    skips_venvs: bool = False,
) -> tuple[File, ...]:
    """Regular files at any depth, by name.

    A link is left out unless `follows` accepts it: in a hand-in it could lead to the answers.
    """
    found = []
    pending = [folder]
    while pending:
        current = pending.pop()
        is_venv = skips_venvs and os.path.lexists(current / VENV_MARK)
        for entry in entries(current, skip):
            path = Path(entry.path)
            name = path.relative_to(folder)
            if (entry.is_symlink() and not follows(path)) or (is_venv and entry.name in VENV_PARTS):
                continue
            if entry.is_dir():
                budget.spend(0, len(name.parts))
                pending.append(path)
            elif entry.is_file():
                budget.spend(entry.stat().st_size)
                found.append(File(name.as_posix(), path))
    return tuple(sorted(found, key=lambda file: file.name))


def content_of(file: File, most_bytes: int = -1) -> bytes:
    if isinstance(file.content, bytes):
        return file.content if most_bytes < 0 else file.content[:most_bytes]
    with file.content.open("rb") as stream:
        return stream.read(most_bytes)


def size_of(file: File) -> int:
    return len(file.content) if isinstance(file.content, bytes) else file.content.stat().st_size
