"""A student's report. The template gets nothing that has not been through `student_view`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from os.path import expanduser

from labjudge.classroom.pages.difference import side_by_side
from labjudge.classroom.pages.listing import Listing, plain_lines, window
from labjudge.classroom.pages.previews import file_preview, output_preview
from labjudge.classroom.pages.render import render
from labjudge.classroom.records import Gradebook, Graded
from labjudge.judging.student_view import student_view
from labjudge.model.problem import Case, Group, Problem
from labjudge.model.result import CaseResult, GroupResult, Result
from labjudge.model.verdict import Verdict

# Only the namespaces sandbox hides from a program where it really runs.
_SCRATCH_FOLDER = re.compile(r"""(?<![^\s"'(])/[^\s"'(]*/labjudge-\w+/""")


@dataclass(frozen=True, slots=True)
class _Chip:
    label: str
    verdict: Verdict | None
    """None for a case that was skipped."""


@dataclass(frozen=True, slots=True)
class _GroupRow:
    result: GroupResult | None
    """None for the cases that are in no group."""
    chips: tuple[_Chip, ...]


@dataclass(frozen=True, slots=True)
class _Shown:
    """A case whose data the student may see."""

    name: str
    verdict: Verdict
    message: str = ""
    args: tuple[str, ...] = ()
    file_names: tuple[str, ...] = ()
    input: Listing | None = None
    expected: Listing | None = None
    got: Listing | None = None
    stderr: str = ""


@dataclass(frozen=True, slots=True)
class _Section:
    title: str
    mark: Fraction | None
    max_mark: Fraction
    verdict: Verdict | None = None
    """None where nothing was handed in."""
    score: Fraction | None = None
    max_score: Fraction | None = None
    language: str = ""
    message: str = ""
    passed: int = 0
    case_count: int = 0
    groups: tuple[_GroupRow, ...] = ()
    hints: tuple[tuple[str, list[str]], ...] = ()
    """Each with the cases that it is for."""
    shown: tuple[_Shown, ...] = ()
    withheld: tuple[tuple[tuple[Verdict, str], list[str]], ...] = ()
    """Failures whose data is not shown: each verdict and feedback, with its cases."""


def student_page(book: Gradebook, row: Graded, reveals_hidden: bool) -> bytes:
    sections = []
    for problem in book.problems:
        result, marks = row.results[problem.id], (row.marks[problem.id], book.max_marks[problem.id])
        if result is None:
            sections.append(_Section(problem.title, *marks))
        else:
            sections.append(_section(problem, student_view(result, reveals_hidden), *marks))
    return render(
        "report.html",
        title=book.title,
        name=row.student.name,
        id=row.student.id,
        total=row.total,
        max_total=sum(book.max_marks.values(), Fraction(0)),
        notes=row.notes,
        unmatched=[(item.path.name, item.reason) for item in row.student.unmatched],
        sections=sections,
    )


def _section(problem: Problem, view: Result, mark: Fraction | None, max_mark: Fraction) -> _Section:
    cases = {case.name: case for case in problem.root.cases()}
    hints: dict[str, list[str]] = {}
    withheld: dict[tuple[Verdict, str], list[str]] = {}
    shown = []
    for seen in view.cases:
        outcome, case = seen.outcome, cases[seen.outcome.case]
        if outcome.hint:
            hints.setdefault(outcome.hint, []).append(case.name)
        if outcome.verdict is Verdict.AC:
            if seen.is_sample and case.is_sample and not case.test:
                shown.append(_shown(case, seen, problem))
        elif seen.is_sample and outcome.verdict is not Verdict.JE:
            shown.append(_shown(case, seen, problem))
        else:
            withheld.setdefault((outcome.verdict, outcome.feedback), []).append(case.name)

    verdicts = {seen.outcome.case: seen.outcome.verdict for seen in view.cases}
    groups = {group.name: group for group in view.groups}
    return _Section(
        problem.title,
        mark,
        max_mark,
        view.verdict,
        view.score,
        view.max_score,
        view.language,
        _without_folders(view.message, problem),
        passed=sum(verdict is Verdict.AC for verdict in verdicts.values()),
        case_count=len(cases),
        groups=tuple(_group_rows(problem.root, groups, verdicts)) if view.cases else (),
        hints=tuple(hints.items()),
        shown=tuple(sorted(shown, key=lambda case: case.verdict is Verdict.AC)),
        withheld=tuple(withheld.items()),
    )


def _group_rows(
    group: Group, results: Mapping[str, GroupResult], verdicts: Mapping[str, Verdict]
) -> Iterator[_GroupRow]:
    chips = tuple(
        _Chip(child.name.removeprefix(f"{group.name}/"), verdicts.get(child.name))
        for child in group.children
        if isinstance(child, Case)
    )
    if chips or group.name in results:
        yield _GroupRow(results.get(group.name), chips)
    for child in group.children:
        if isinstance(child, Group):
            yield from _group_rows(child, results, verdicts)


def _shown(case: Case, seen: CaseResult, problem: Problem) -> _Shown:
    outcome = seen.outcome
    message = _without_folders(outcome.message, problem)
    if case.test:
        return _Shown(case.name, outcome.verdict, message)
    given, answer = (file_preview(path, case.is_text) for path in (case.input, case.answer))
    output = output_preview(outcome)
    expected = got = None
    if outcome.verdict is Verdict.AC:
        expected = window(plain_lines(answer), answer.is_cut) if answer else None
    elif answer:
        expected, got = side_by_side(answer, output, case.comparison)
    else:
        got = window(plain_lines(output), output.is_cut)
    return _Shown(
        case.name,
        outcome.verdict,
        message,
        case.args,
        tuple(file.name for file in case.files),
        window(plain_lines(given), given.is_cut) if given else None,
        expected,
        got,
        _without_folders(outcome.stderr_preview, problem),
    )


def _without_folders(text: str, problem: Problem) -> str:
    """A traceback through a library names where it is installed, often in the teacher's home."""
    text = _SCRATCH_FOLDER.sub(".../", text)
    for folder in (str(problem.directory), expanduser("~")):  # noqa: PTH111 - it cannot raise
        if folder.startswith("/") and folder != "/":
            text = text.replace(f"{folder}/", ".../")
    return text
