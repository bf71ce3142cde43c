"""`judge grade`"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from labjudge.classroom import export
from labjudge.classroom.grade import Graded, entries_of, grade_class
from labjudge.classroom.handins import Student, read_class
from labjudge.cli.json_output import print_json
from labjudge.cli.options import Options
from labjudge.cli.status import Status
from labjudge.cli.terminal import progress_bar, table, verdict_text, warn
from labjudge.formats.problems import find_problems, load_problems, private_folders
from labjudge.languages.registry import load_languages
from labjudge.model.errors import InputError
from labjudge.model.problem import Problem
from labjudge.model.result import Result
from labjudge.model.text import points_in_words, printable, some_of
from labjudge.model.verdict import Verdict

# A linker ends with an `error` that says only that it failed.
_LINK_FAULT = re.compile(
    r"(?:undefined reference to|multiple definition of|undefined symbol)[^;\n]*"
)
_ERROR_LINE = re.compile(r"^(?!collect2).*error(?:\[\w+\])?:.*", re.IGNORECASE | re.MULTILINE)


def grade(options: Options, submissions: Path, problems_name: str, out: Path | None) -> Status:
    languages = load_languages()
    directories = find_problems(problems_name, lambda mistake: warn(printable(str(mistake))))
    problems = load_problems(directories, languages)
    class_ = read_class(submissions, [problem.id for problem in problems], languages)
    if out:
        # Before the judging, so that a bad path costs no time.
        try:
            export.make_folders(out)
        except OSError as error:
            raise InputError.at(out, f"cannot be made: {error.strerror}") from error

    total_cases = sum(entry.problem.case_count for entry in entries_of(class_.students, problems))
    private = [*private_folders(problems), submissions, *([out] if out else [])]
    with (
        options.open_judge(languages, private) as judge,
        progress_bar("Grading", total_cases) as progress,
    ):
        graded = grade_class(judge, class_.students, problems, progress)

    for item in class_.unmatched:
        warn(printable(f"not graded: {item.path} {item.reason}"))
    _warn_of_judge_errors(graded)
    try:
        if out:
            for warning in export.write_results(out, graded, problems):
                warn(printable(warning))
    finally:
        if options.as_json:
            students = [
                {
                    "id": g.student.id,
                    "name": g.student.name,
                    "total": g.total,
                    "problems": g.results,
                }
                for g in graded
            ]
            print_json({"students": students, "unmatched": [u.path for u in class_.unmatched]})
        else:
            print("\n\n".join(_sections(graded, problems)))
    return Status.JUDGE_FAILED if any(row.total is None for row in graded) else Status.FINE


def _sections(graded: Sequence[Graded], problems: Sequence[Problem]) -> Iterator[str]:
    rows = [
        (
            printable(row.student.id),
            *(_cell(row.student, result) for result in row.results.values()),
            "open" if row.total is None else points_in_words(row.total),
        )
        for row in graded
    ]
    headers = ("student", *(printable(problem.id) for problem in problems), "total")
    yield table(headers, rows, "l" * (len(headers) - 1) + "r")

    failures = [
        (
            printable(row.student.id),
            printable(problem_id),
            _first_fault(result) if result else _not_graded(row.student),
        )
        for row in graded
        for problem_id, result in row.results.items()
        if (result.verdict is not Verdict.AC if result else row.student.unmatched)
    ]
    if failures:
        yield table(("student", "problem", "first failure"), failures, "lll")


def _cell(student: Student, result: Result | None) -> str:
    if result is None:
        return "unmatched" if student.unmatched else "missing"
    points = "open" if result.score is None else points_in_words(result.score)
    return f"{verdict_text(result.verdict, width=3)} {points}"


def _not_graded(student: Student) -> str:
    names = some_of([item.path.name for item in student.unmatched])
    return printable(f"no file is named after it; not graded: {names}")


def _first_fault(result: Result) -> str:
    for case in result.cases:
        if case.outcome.verdict is result.verdict:
            return f"{printable(case.outcome.case)}: {case.outcome.message.splitlines()[0]}"
    text = printable(result.message, keep="\n")
    if result.verdict is Verdict.CE and (
        found := _LINK_FAULT.search(text) or _ERROR_LINE.search(text)
    ):
        text = found[0]
    return text.partition("\n")[0].strip()[:160]


def _warn_of_judge_errors(graded: Sequence[Graded]) -> None:
    owners: dict[str, dict[str, None]] = {}
    for row in graded:
        for result in filter(None, row.results.values()):
            messages = [c.outcome.message for c in result.cases if c.outcome.verdict is Verdict.JE]
            if result.verdict is Verdict.JE and result.message:
                messages.append(result.message)
            for message in messages:
                owners.setdefault(message, {})[row.student.id] = None
    for message, students in owners.items():
        warn(f"the judge failed for {some_of(list(students))}: {message}")
