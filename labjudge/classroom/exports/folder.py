"""Fills the output folder: with all of one grading, or with nothing of it."""

import tempfile
import zipfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from labjudge.classroom import regrade
from labjudge.classroom.exports.gradebook import gradebook_csv, gradebook_xlsx
from labjudge.classroom.exports.junit import write_junit
from labjudge.classroom.exports.lms_column import TAKE_IMPORTS
from labjudge.classroom.exports.lms_import import import_name
from labjudge.classroom.exports.names import feedback_name, report_names
from labjudge.classroom.pages import class_page, student_page
from labjudge.classroom.records import Gradebook, Moved, SimilarPair
from labjudge.fileio.atomic import replace_all
from labjudge.model.errors import InputError

GRADEBOOK = "gradebook.csv"
WORKBOOK = "gradebook.xlsx"
JUNIT = "junit.xml"
CLASS_PAGE = "class.html"
FEEDBACK = "feedback.zip"
RECORD = "record.json"
REPORTS = "reports"
STALE = "stale"

_IMPORTS = tuple(map(import_name, TAKE_IMPORTS))
_OWN_FILES = (GRADEBOOK, WORKBOOK, JUNIT, CLASS_PAGE, FEEDBACK, RECORD, *_IMPORTS)


def make_folder(folder: Path, submissions: Path, inputs: Iterable[Path]) -> None:
    """For before the judging, so that a bad path costs no time."""
    try:
        own = {(folder / name).resolve() for name in _OWN_FILES}
        for path in (submissions, *inputs):
            if path.resolve() in own:
                raise InputError.at(path, "would be overwritten; rename it, or move it from --out")
        if submissions.is_dir() and folder.resolve().is_relative_to(submissions.resolve()):
            raise InputError.at(folder, "is among the hand-ins, and would be graded next time")
        (folder / REPORTS).mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError.at(folder, f"cannot be made: {error.strerror}") from error
    if taken := [name for name in _OWN_FILES if (folder / name).is_dir()]:
        raise InputError.at(folder / taken[0], "is a folder, where a file has to go")


def write_folder(
    folder: Path,
    book: Gradebook,
    similar: Sequence[SimilarPair],
    imports: Mapping[str, bytes],
    reveals_hidden: bool,
    warn: Callable[[str], None],
) -> list[Moved] | None:
    """Returns what moved, or None where there is no earlier grading to compare with."""
    stale = [folder / name for name in _IMPORTS if name not in imports]
    try:
        before = regrade.read_record(folder / RECORD)
    except regrade.RecordError as error:
        warn(f"{folder / RECORD} {error}, so what this grading changed is not listed")
        before = None
        stale.append(folder / RECORD)
    record = regrade.record_of(book)
    moved = None if before is None else regrade.moved_marks(before, record)
    names = report_names(record)
    links = {key: f"{REPORTS}/{name}" for key, name in names.items()}

    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as temporary:
        new = Path(temporary)
        _write_reports(new, book, names, reveals_hidden)
        (new / CLASS_PAGE).write_bytes(class_page(book, moved or (), similar, links))
        (new / GRADEBOOK).write_bytes(gradebook_csv(book))
        (new / WORKBOOK).write_bytes(gradebook_xlsx(book))
        write_junit(new / JUNIT, book)
        regrade.write_record(new / RECORD, record)
        for name, content in imports.items():
            (new / name).write_bytes(content)

        stale += _stale_reports(folder, names, report_names(before or ()), warn)
        for path in filter(Path.is_file, stale):
            warn(f"{path} is out of date, and is now {_set_aside(folder, path)}")
        files = filter(Path.is_file, new.rglob("*"))
        replace_all({folder / path.relative_to(new): path for path in files})
    return moved


def _write_reports(
    folder: Path, book: Gradebook, names: Mapping[str, str], reveals_hidden: bool
) -> None:
    (folder / REPORTS).mkdir()
    with zipfile.ZipFile(folder / FEEDBACK, "w", zipfile.ZIP_DEFLATED) as feedback:
        for row in book.rows:
            page, name = student_page(book, row, reveals_hidden), names[row.student.id]
            (folder / REPORTS / name).write_bytes(page)
            if entry := feedback_name(book.system, row.student, name):
                feedback.writestr(entry, page)


def _stale_reports(
    folder: Path,
    names: Mapping[str, str],
    old_names: Mapping[str, str],
    warn: Callable[[str], None],
) -> list[Path]:
    """Those that are known to be ours. Any other file may be the teacher's, and stays."""
    current = set(names.values())
    ours = set(old_names.values())
    stale = []
    for path in sorted((folder / REPORTS).iterdir()):
        if path.name not in current and path.suffix == ".html":
            if path.name in ours:
                stale.append(path)
            else:
                warn(f"{path} is not a report of this run")
    return stale


def _set_aside(folder: Path, path: Path) -> Path:
    """Moves rather than deletes, since the teacher may have written in it."""
    (folder / STALE).mkdir(exist_ok=True)
    place, copies = folder / STALE / path.name, 1
    while place.exists():
        copies += 1
        place = place.with_name(f"{path.stem} ({copies}){path.suffix}")
    return path.replace(place)
