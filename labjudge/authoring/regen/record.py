"""generated.json: which inputs regen wrote, so that it can tell them from a person's work."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from labjudge.fileio.folders import bounded_content
from labjudge.model.errors import InputError
from labjudge.model.limits import MIB

RECORD_NAME = "generated.json"
FORMAT = 1
MAX_BYTES = 64 * MIB


@dataclass(frozen=True, slots=True)
class Written:
    call: str
    sha256: str
    """Of the input as it is read, so that line ends which git has changed make no difference."""


Record = Mapping[str, Written]
"""By case name. No path is ever made from one of its names."""


def read_record(path: Path) -> Record | None:
    """None if it is damaged."""
    return parse_record(bounded_content(path, MAX_BYTES), path) if os.path.lexists(path) else {}


def parse_record(content: bytes, path: Path) -> Record | None:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        return None
    match data:
        case {"format": int(version)} if version > FORMAT:
            text = f"this labjudge reads format {FORMAT}, not {version}; it may need upgrading"
            raise InputError.at(path, text)
        case {"format": version, "cases": dict(cases)} if version == FORMAT:
            record = {name: found for name in cases if (found := _written(cases[name]))}
            return record if len(record) == len(cases) else None
    return None


def _written(fields: object) -> Written | None:
    match fields:
        case {"call": str(call), "sha256": str(sha256)}:
            return Written(call, sha256)
    return None


def record_bytes(record: Record) -> bytes:
    """A line for each case, in a fixed order, so that git shows just the cases that changed."""
    lines = ",\n".join(
        f"  {json.dumps(name)}: {json.dumps(asdict(record[name]))}" for name in sorted(record)
    )
    return f'{{"format": {FORMAT}, "cases": {{\n{lines}\n}}}}\n'.encode()
