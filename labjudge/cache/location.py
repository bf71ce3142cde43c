"""Where the user keeps the cache, and how large it may grow."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from labjudge.fileio.values import parse_size
from labjudge.model.errors import InputError
from labjudge.model.limits import GIB

_DEFAULT_MAX_BYTES = 2 * GIB


def cache_directory() -> Path:
    named = os.environ.get("JUDGE_CACHE_DIR")
    return (Path(named).expanduser() if named else user_cache_path("labjudge")).absolute()


def max_cache_bytes() -> int:
    size = os.environ.get("JUDGE_CACHE_SIZE")
    try:
        return parse_size(size) if size else _DEFAULT_MAX_BYTES
    except ValueError as error:
        raise InputError.at("JUDGE_CACHE_SIZE", str(error)) from error
