"""The file from which an LMS imports the totals. A student who is not in it is left untouched."""

from collections.abc import Callable, Sequence
from fractions import Fraction

from labjudge.classroom.enrol import Enrolment
from labjudge.classroom.exports.lms_column import TAKE_IMPORTS, Target
from labjudge.classroom.records import Gradebook, Graded, System
from labjudge.fileio.cells import as_text, csv_bytes, inert
from labjudge.fileio.settings import quoted
from labjudge.fileio.table import Row
from labjudge.model.text import points_in_words, some_of

_MOST_NAMED = 20
_NO_MARK = ("", "-")


def import_name(system: System) -> str:
    return f"import-{system}.csv"


def import_files(
    book: Gradebook, enrolment: Enrolment, target: Target | None, warn: Callable[[str], None]
) -> dict[str, bytes]:
    """One file by its name, or none."""
    system = target.system if target else book.system
    if system not in TAKE_IMPORTS:
        return {}
    if not target and system is not System.CANVAS:
        needed = "grading worksheet" if system is System.MOODLE else "exported gradebook"
        warn(f"for a file that {system.title()} can import, pass its {needed} with --lms-export")
        return {}

    name = import_name(system)
    marks: list[tuple[Graded, Fraction]] = []
    left_out: dict[str, list[str]] = {}
    for row in book.rows:
        if row.total is None:
            left_out.setdefault("the mark is open", []).append(row.student.id)
        elif reason := _reason_to_leave_out(row, enrolment, target):
            left_out.setdefault(reason, []).append(row.student.id)
        else:
            marks.append((row, row.total))
    for reason, ids in left_out.items():
        warn(f"{name} leaves out {some_of(ids, _MOST_NAMED)}: {reason}")

    most = sum(book.max_marks.values(), Fraction(0))
    if not target:
        return {name: _new_canvas_column(book.title, most, marks)}
    scale = target.maximum / most if target.maximum and most else Fraction(1)
    if scale != 1:
        column = quoted(target.export.table.header.cells[target.column])
        ours, theirs = points_in_words(most), points_in_words(most * scale)
        warn(f"{name} scales marks out of {ours} to the {theirs} points of {column}")
    elif not target.maximum:
        warn(f"{name} has marks out of {points_in_words(most)}; the export states no maximum")
    if system is System.MOODLE and (above := [r.student.id for r, total in marks if total > most]):
        warn(f"Moodle will skip {some_of(above, _MOST_NAMED)}: the mark is above the maximum")
    rows = [(enrolment.export_members[r.student.id].row, total * scale) for r, total in marks]
    return {name: _filled(target, sorted(rows, key=lambda pair: pair[0].line))}


def _reason_to_leave_out(row: Graded, enrolment: Enrolment, target: Target | None) -> str:
    student = row.student
    cell = ""
    if target:
        if student.id not in enrolment.export_members:
            return f"not found in {target.export.table.path}"
        cell = enrolment.export_members[student.id].row.cell(target.column).strip()
    elif not student.id.isdigit() or student.id in enrolment.keyless:
        return "their Canvas id is not known"
    if cell.upper() == "EX":
        return "excused in the LMS"
    return "" if student.handins or row.is_overridden else _doubt_of_zero(row, enrolment, cell)


def _doubt_of_zero(row: Graded, enrolment: Enrolment, cell: str) -> str:
    """For a student of whom nothing was judged."""
    if row.student.unmatched:
        return "none of what they handed in was graded; look at it, and set `overrides`"
    if cell not in _NO_MARK:
        return "nothing was handed in, and the LMS has a mark already"
    if enrolment.unclaimed and not row.student.download_name:
        return f"they seem absent, but may be the owners of {some_of(enrolment.unclaimed)}"
    return ""


def _new_canvas_column(
    title: str, most: Fraction, marks: Sequence[tuple[Graded, Fraction]]
) -> bytes:
    rows = [
        ("Student", "ID", "Section", as_text(title)),
        ("Points Possible", "", "", points_in_words(most)),
        *((as_text(r.student.name), r.student.id, "", points_in_words(m)) for r, m in marks),
    ]
    return csv_bytes(rows, has_bom=False)


def _filled(target: Target, marks: Sequence[tuple[Row, Fraction]]) -> bytes:
    table = target.export.table

    def cell(row: Row, column: int, mark: Fraction) -> str:
        if column == target.column:
            return points_in_words(mark).replace(".", target.decimal_mark)
        text = row.cell(column)
        return inert(text) if column in target.free_text_columns and text != "-" else text

    columns = target.kept_columns
    rows = [[row.cell(at) for at in columns] for row in (table.header, *target.settings_rows)]
    rows += [[cell(row, at, mark) for at in columns] for row, mark in marks]
    return csv_bytes(rows, table.has_bom)
