"""Copies a problem into the contest, so that no edit reaches the teams until the jury says so."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from labjudge.cache.files import blob_of
from labjudge.fileio.folders import entries, is_tools_own, unreadable
from labjudge.fileio.text import chunks
from labjudge.model.errors import InputError

FOLDER = "copies"


def copy_in(directory: Path, contest_folder: Path) -> Path:
    """The copy has the same name, in a folder of its own."""
    if contest_folder.resolve().is_relative_to(directory.resolve()):
        raise InputError.at(directory, "holds the contest's folder; keep the two apart")
    target = Path(
        tempfile.mkdtemp(prefix="", dir=contest_folder / FOLDER), directory.resolve().name
    )
    target.mkdir()
    for name, path, link in _contents(directory):
        if link:
            (target / name).symlink_to(link)
        elif path.is_dir():
            (target / name).mkdir()
        else:
            try:
                shutil.copy(path, target / name)
            except PermissionError as error:
                raise unreadable(path, error) from error
    return target


def digest_of(directory: Path) -> str:
    """The same for a problem and its copy."""

    def pieces() -> Iterator[bytes]:
        for name, path, link in _contents(directory):
            yield os.fsencode(f"{name}\0{link}\0")
            if not link and path.is_file():
                with path.open("rb") as file:
                    yield blob_of(chunks(file)).sha256.encode()

    return blob_of(pieces()).sha256


def _contents(directory: Path) -> Iterator[tuple[Path, Path, str]]:
    """Names, paths and, for links, where they lead. No reader follows one out of its problem."""
    top = directory.resolve()
    pending = [top]
    while pending:
        for path in sorted(Path(entry.path) for entry in entries(pending.pop(), is_tools_own)):
            if path.is_symlink():
                if (real := Path(os.path.realpath(path))).is_relative_to(top):
                    yield path.relative_to(top), path, os.path.relpath(real, path.parent)
            elif path.is_dir() or path.is_file():
                yield path.relative_to(top), path, ""
                if path.is_dir():
                    pending.append(path)
