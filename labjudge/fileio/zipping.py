"""Writes zips."""

import shutil
import stat
import tempfile
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from labjudge.fileio.folders import unreadable
from labjudge.model.errors import InputError


def write_zip(
    target: Path, contents: Mapping[str, Path | bytes], executables: Iterable[str] = ()
) -> None:
    """The same contents give the same bytes. An earlier zip stays until the new one is whole."""
    modes = dict.fromkeys(executables, 0o755)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as staging:
            with zipfile.ZipFile(new := Path(staging, "new"), "w") as archive:
                for name in sorted(contents):
                    _add(archive, name, contents[name], modes.get(name, 0o644))
            new.replace(target)
    except OSError as error:
        source = Path(error.filename or target)
        if source in contents.values():
            raise unreadable(source, error) from error
        raise InputError.at(target, f"cannot be written: {error.strerror}") from error


def _add(archive: zipfile.ZipFile, name: str, content: Path | bytes, mode: int) -> None:
    try:
        name.encode()
    except UnicodeEncodeError as error:
        raise InputError.at(name, "has a name that is not UTF-8; rename it") from error
    entry = zipfile.ZipInfo(name)
    entry.compress_type = zipfile.ZIP_DEFLATED
    entry.external_attr = (stat.S_IFREG | mode) << 16
    if isinstance(content, bytes):
        archive.writestr(entry, content)
        return
    entry.file_size = content.stat().st_size  # It decides whether the entry needs Zip64.
    with content.open("rb") as source, archive.open(entry, "w") as copy:
        shutil.copyfileobj(source, copy)
