"""Reads a zip into memory. Nothing is written, so nothing can land outside a folder."""

import stat
import zipfile
import zlib
from pathlib import Path, PurePosixPath

from labjudge.fileio.folders import MAX_DEPTH, VENV_MARK, VENV_PARTS, Budget, is_litter
from labjudge.model.errors import InputError
from labjudge.model.submission import File

# zipfile has no one error for a damaged, encrypted or exotic archive.
_ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    RuntimeError,
    ValueError,
)
_MAX_NAME_BYTES = 255


def files_in_zip(path: Path, budget: Budget) -> tuple[File, ...]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = _members(path, archive, budget)
            return tuple(File(name, _read(archive, members[name])) for name in sorted(members))
    except _ZIP_ERRORS as error:
        raise InputError.at(path, f"cannot be unpacked: {error}") from error


def _members(path: Path, archive: zipfile.ZipFile, budget: Budget) -> dict[str, zipfile.ZipInfo]:
    members = {}
    names = (PurePosixPath(name.replace("\\", "/")) for name in archive.namelist())
    of_venvs = {name.with_name(p) for name in names if name.name == VENV_MARK for p in VENV_PARTS}
    for info in archive.infolist():
        # Some Windows tools write backslashes.
        spelling = info.filename.replace("\\", "/")
        name = PurePosixPath(spelling)
        if name.is_absolute() or ".." in name.parts:
            raise InputError.at(path, f"holds {spelling}, which points outside the archive")
        is_file = name.parts and not spelling.endswith("/")
        if not is_file or stat.S_ISLNK(info.external_attr >> 16) or any(map(is_litter, name.parts)):
            continue
        if of_venvs and not of_venvs.isdisjoint((name, *name.parents[-MAX_DEPTH:])):
            continue
        if len(spelling.encode()) > _MAX_NAME_BYTES:
            raise InputError.at(path, f"holds a name longer than {_MAX_NAME_BYTES} bytes")
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            # zipfile cannot bound the memory that the other methods unpack into.
            raise InputError.at(path, "uses an unusual compression method; zip it with Deflate")
        budget.spend(info.file_size, len(name.parts) - 1)
        members[str(name)] = info
    return members


def _read(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # Asking for the stated size bounds the work where the archive understates it.
    with archive.open(info) as member:
        return member.read(info.file_size)
