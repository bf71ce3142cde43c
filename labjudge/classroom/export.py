"""Writes the gradebook and each student's report."""

import csv
import io
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from textwrap import indent

from labjudge.classroom.grade import Graded
from labjudge.fileio.atomic import replace_all
from labjudge.judging.student_view import student_view
from labjudge.model.problem import Problem
from labjudge.model.result import Result
from labjudge.model.text import points_in_words, printable, score_in_words
from labjudge.model.verdict import Verdict

GRADEBOOK = "gradebook.csv"
REPORTS = "reports"
STALE_REPORTS = "stale-reports"


def make_folders(folder: Path) -> None:
    (folder / REPORTS).mkdir(parents=True, exist_ok=True)


def write_results(folder: Path, graded: Sequence[Graded], problems: Sequence[Problem]) -> list[str]:
    """Returns a warning for each file that could pass for a current report."""
    files = {folder / GRADEBOOK: _gradebook(graded, problems)}
    for row in graded:
        files[folder / REPORTS / f"{row.student.id}.txt"] = _report(row, problems)
    # First, as only the old gradebook tells which reports are ours.
    warnings = _retire(folder, sorted(set((folder / REPORTS).glob("*.txt")) - files.keys()))
    replace_all(files)
    return warnings


def _retire(folder: Path, leftovers: Sequence[Path]) -> list[str]:
    """Moves rather than deletes, since the teacher may have written in a report."""
    ours = _ids_in(folder / GRADEBOOK) if leftovers else set()
    warnings = []
    for path in leftovers:
        if _as_text(path.stem) in ours:
            (folder / STALE_REPORTS).mkdir(exist_ok=True)
            moved = path.replace(folder / STALE_REPORTS / path.name)
            warnings.append(f"{path.stem} is no longer in the class; the old report is now {moved}")
        else:
            warnings.append(f"{path} is not a report of this run")
    return warnings


def _ids_in(gradebook: Path) -> set[str]:
    try:
        with gradebook.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return {row[0] for row in list(csv.reader(file))[1:] if row}
    except (OSError, csv.Error):
        return set()


def _gradebook(graded: Sequence[Graded], problems: Sequence[Problem]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["id", "name", *(_as_text(problem.id) for problem in problems), "total"])
    for row in graded:
        scores = [result.score if result else Fraction(0) for result in row.results.values()]
        marks = ["" if score is None else points_in_words(score) for score in (*scores, row.total)]
        writer.writerow([_as_text(row.student.id), _as_text(row.student.name), *marks])
    # Without the byte order mark Excel garbles names that are not ASCII.
    return text.getvalue().encode("utf-8-sig")


def _as_text(cell: str) -> str:
    """A spreadsheet runs a cell that starts like a formula."""
    cell = printable(cell)
    return "'" + cell if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def _report(row: Graded, problems: Sequence[Problem]) -> bytes:
    lines = [printable(row.student.name)]
    for problem in problems:
        result = row.results[problem.id]
        title = printable(problem.title)
        if result is None:
            fact = "no file is named after it" if row.student.unmatched else "nothing was handed in"
            lines += ["", f"{title}: {fact}"]
        else:
            lines += ["", *_problem_lines(title, student_view(result))]
    if row.student.unmatched:
        lines += ["", "Not graded:"]
        lines += [printable(f"  {u.path.name} {u.reason}") for u in row.student.unmatched]
    return "\n".join([*lines, ""]).encode()


def _problem_lines(title: str, view: Result) -> Iterator[str]:
    yield f"{title}: {view.verdict.in_words}, {score_in_words(view.score, view.max_score)}"
    if view.message:
        yield indent(view.message, "  ")
    for case in view.cases:
        outcome = case.outcome
        if outcome.verdict is not Verdict.AC:
            yield f"  {printable(outcome.case)}: {outcome.verdict}: {outcome.message}"
            if outcome.stderr_preview:
                yield indent(outcome.stderr_preview.rstrip(), "    ")
    if view.cases:
        passed = sum(case.outcome.verdict is Verdict.AC for case in view.cases)
        skipped = f"; {len(view.skipped)} skipped" if view.skipped else ""
        yield f"  {passed} of {len(view.cases)} cases passed{skipped}"
