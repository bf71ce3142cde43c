"""Folders that last until the process ends, for what is unpacked or made on a problem's behalf."""

import atexit
import shutil
import tempfile
from functools import cache
from pathlib import Path

_origins: dict[str, str] = {}


@cache
def _top() -> Path:
    path = Path(tempfile.mkdtemp(prefix="labjudge-")).resolve()
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


def scratch_folder(name: str, origin: Path | None = None) -> Path:
    """Empty, and called `name`. Messages then speak of `origin` in its place."""
    folder = Path(tempfile.mkdtemp(dir=_top()), name)
    folder.mkdir()
    if origin:
        _origins[str(folder)] = as_named(str(origin))
    return folder


def origin_of(path: Path) -> Path | None:
    """What the scratch folder that holds this path stands for."""
    found = (_origins.get(str(folder)) for folder in (path, *path.parents))
    return next((Path(origin) for origin in found if origin), None)


def as_named(text: str) -> str:
    for folder, origin in _origins.items():
        text = text.replace(folder, origin)
    return text
