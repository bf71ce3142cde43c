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


def make_folders(folder: Path) -> None:
    (folder / REPORTS).mkdir(parents=True, exist_ok=True)


def write_results(folder: Path, graded: Sequence[Graded], problems: Sequence[Problem]) -> None:
    files = {folder / GRADEBOOK: _gradebook(graded, problems)}
    for row in graded:
        files[folder / REPORTS / f"{row.student.id}.txt"] = _report(row, problems)
    replace_all(files)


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
            lines += ["", f"{title}: nothing was handed in"]
        else:
            lines += ["", *_problem_lines(title, student_view(result))]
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
