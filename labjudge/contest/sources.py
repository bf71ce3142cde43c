"""The submitted files, kept under their hashes. None is ever changed or removed."""

import secrets
from pathlib import Path

from labjudge.cache.files import blob_of
from labjudge.fileio.atomic import flush_one
from labjudge.model.stored import Blob

FOLDER = "submissions"


def source_path(contest_folder: Path, blob: Blob) -> Path:
    return contest_folder / FOLDER / blob.sha256


def keep_source(contest_folder: Path, content: bytes) -> None:
    """It is on the disk when this returns, so the database may then refer to it."""
    path = source_path(contest_folder, blob_of([content]))
    if not path.exists():
        draft = path.with_name(f".{secrets.token_hex(8)}")
        try:
            draft.write_bytes(content)
            flush_one(draft)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    flush_one(path.parent)
