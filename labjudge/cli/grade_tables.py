"""What `judge grade` prints for people."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from labjudge.classroom.records import Gradebook, Graded, Moved, Student
from labjudge.cli.terminal import coloured, table, verdict_text
from labjudge.display.ratings import PARTIAL, rating_of
from labjudge.model.result import Result
from labjudge.model.text import points_in_words, printable, some_of
from labjudge.model.verdict import Verdict

# A linker ends with an `error` that says only that it failed.
_LINK_FAULT = re.compile(
    r"(?:undefined reference to|multiple definition of|undefined symbol)[^;\n]*"
)
_ERROR_LINE = re.compile(r"^(?!collect2).*error(?:\[\w+\])?:.*", re.IGNORECASE | re.MULTILINE)


def sections(book: Gradebook, moved: Sequence[Moved] | None) -> Iterator[str]:
    yield _marks(book)

    failures = [
        (
            printable(row.student.id),
            printable(problem_id),
            _first_fault(result) if result else _not_graded(row.student),
        )
        for row in book.rows
        for problem_id, result in row.results.items()
        if (rating_of(result) is not Verdict.AC if result else row.student.unmatched)
    ]
    if failures:
        yield table(("student", "problem", "first failure"), failures, "lll")

    notes = [(printable(r.student.id), printable(note)) for r in book.rows for note in r.notes]
    if notes:
        yield table(("student", "note"), notes, "ll")

    if moved:
        headers = ("moved", "problem", "before", "after", "why")
        yield table(headers, [_move(one) for one in moved], "llrrl")
    elif moved is not None:
        yield "No mark has moved since the last grading."


def _marks(book: Gradebook) -> str:
    has_names = any(row.student.name != row.student.id for row in book.rows)
    rows = [
        (
            printable(row.student.id),
            *([printable(row.student.name)] if has_names else []),
            *(_cell(row, problem.id) for problem in book.problems),
            _points(row.total),
        )
        for row in book.rows
    ]
    problems = (printable(problem.id) for problem in book.problems)
    headers = ("student", *(["name"] if has_names else []), *problems, "total")
    return table(headers, rows, "l" * (len(headers) - 1) + "r")


def _points(mark: Fraction | None) -> str:
    return "open" if mark is None else points_in_words(mark)


def _cell(row: Graded, problem_id: str) -> str:
    mark = row.marks[problem_id]
    if result := row.results[problem_id]:
        if rating_of(result) is PARTIAL:
            return f"{coloured(PARTIAL, 'yellow')} {_points(mark)}"
        return f"{verdict_text(result.verdict, width=3)} {_points(mark)}"
    fact = "unmatched" if row.student.unmatched else "missing"
    return f"{fact} {_points(mark)}" if mark else fact


def _move(moved: Moved) -> tuple[str, ...]:
    return (
        printable(moved.student_id),
        printable(moved.problem_id or "total"),
        _points(moved.before) if moved.has_before else "",
        _points(moved.after) if moved.has_after else "",
        some_of(moved.causes),
    )


def _not_graded(student: Student) -> str:
    names = some_of([item.path.name for item in student.unmatched])
    return printable(f"no file is named after it; not graded: {names}")


def _first_fault(result: Result) -> str:
    for case in result.cases:
        if rating_of(case.outcome) is rating_of(result):
            first_line = case.outcome.message.partition("\n")[0]
            return printable(f"{case.outcome.case}: {first_line}")
    text = printable(result.message, keep="\n")
    if result.verdict is Verdict.CE and (
        found := _LINK_FAULT.search(text) or _ERROR_LINE.search(text)
    ):
        text = found[0]
    return text.partition("\n")[0].strip()[:160]
