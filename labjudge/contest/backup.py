"""Copies a contest, even a live one, into a folder that can be served as it is."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from labjudge.contest import copies, database, sources
from labjudge.contest.create import new_folder
from labjudge.contest.records import Contest
from labjudge.contest.store import Store


def back_up(store: Store, target: Path) -> Contest:
    """The database goes first. The files that it then names were complete before it named them."""
    with new_folder(target) as draft:
        with closing(sqlite3.connect(draft / database.FILE_NAME)) as copy:
            store.sql.backup(copy)
        with closing(Store(draft)) as copied:
            contest = copied.contest()
            editions = [copied.edition(n) for (n,) in copied.sql.execute("SELECT id FROM editions")]
        for name in (copies.FOLDER, sources.FOLDER):
            (draft / name).mkdir()
        for edition in editions:
            shutil.copytree(store.folder / edition.folder, draft / edition.folder, symlinks=True)
        for blob in {file.blob for one in contest.attempts.values() for file in one.files}:
            shutil.copy(sources.source_path(store.folder, blob), draft / sources.FOLDER)
    return contest
