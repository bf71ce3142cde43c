"""Writes a package as a new folder or zip: all of it or nothing, and over nothing."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from labjudge.fileio.folders import unreadable
from labjudge.fileio.text import clean_chunks
from labjudge.fileio.zipping import write_zip
from labjudge.formats.problems import ZIP_SUFFIXES
from labjudge.formats.writing.package import Data, Package
from labjudge.languages.sources import JURY_SCRIPTS
from labjudge.model.errors import InputError
from labjudge.model.problem import Problem

_THERE_ALREADY = "is there already; choose another name, or remove it"


def check_place(out: Path, problem: Problem) -> None:
    if os.path.lexists(out) or out.name == os.pardir:
        raise InputError.at(out, _THERE_ALREADY)
    if Path(os.path.realpath(out)).is_relative_to(problem.directory.resolve()):
        raise InputError.at(out, "lies inside the problem; choose a place outside it")


@contextmanager
def staged(package: Package, out: Path) -> Iterator[Path]:
    """Gives a folder that holds the package, which becomes `out` unless the block raises."""
    is_zip = out.suffix.lower() in ZIP_SUFFIXES
    # On the same disk as `out`, and without making a folder that a failure would leave behind.
    near = next(folder for folder in out.absolute().parents if os.path.lexists(folder))
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=near) as staging:
            folder = Path(staging, "folder", out.stem if is_zip else out.name)
            _write_folder(package, folder)
            yield folder
            new = _zipped(package, folder, Path(staging, "new")) if is_zip else folder
            out.parent.mkdir(parents=True, exist_ok=True)
            _publish(new, out)
    except OSError as error:
        sources = {c.path if isinstance(c, Data) else c for c in package.files.values()}
        if error.filename and Path(error.filename) in sources:
            raise unreadable(Path(error.filename), error) from error
        raise InputError.at(out, f"cannot be written: {error.strerror}") from error


def _write_folder(package: Package, folder: Path) -> None:
    """Groups share cases, sometimes thousands, so data that comes again is linked."""
    homes: dict[Data, Path] = {}
    for name, content in package.files.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, bytes):
            target.write_bytes(content)
        elif isinstance(content, Path):
            shutil.copyfile(content, target)
        else:
            home = homes.setdefault(Data(content.path.resolve(), content.is_text), target)
            if home is target or not _link(target, home):
                _copy(content, target)
        if _is_script(name):
            target.chmod(0o755)


def _link(link: Path, home: Path) -> bool:
    """Some file systems have no links."""
    with suppress(OSError):
        link.symlink_to(os.path.relpath(home, link.parent))
    return link.is_symlink()


def _copy(data: Data, target: Path) -> None:
    if not data.is_text:
        shutil.copyfile(data.path, target)
        return
    with data.path.open("rb") as source, target.open("wb") as file:
        file.writelines(clean_chunks(source))


def _is_script(name: str) -> bool:
    return name.rpartition("/")[2] in JURY_SCRIPTS or name.endswith(".sh")


def _zipped(package: Package, folder: Path, target: Path) -> Path:
    """With copies in place of links, which many tools that unpack a zip do not know."""
    contents = {name: folder / name for name in package.files}
    write_zip(target, contents, filter(_is_script, contents))
    return target


def _publish(new: Path, out: Path) -> None:
    """The name is claimed first, as a rename would replace what has appeared there meanwhile."""
    try:
        out.mkdir() if new.is_dir() else out.touch(exist_ok=False)
    except FileExistsError as error:
        raise InputError.at(out, _THERE_ALREADY) from error
    try:
        new.replace(out)
    except BaseException:
        with suppress(OSError):
            out.rmdir() if new.is_dir() else out.unlink()
        raise
