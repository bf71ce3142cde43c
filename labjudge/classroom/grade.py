"""Grades every hand-in of a class."""

from collections.abc import Sequence
from fractions import Fraction

from labjudge.classroom.marks import total_of
from labjudge.classroom.records import Damaged, Graded, Student, Unreadable
from labjudge.judging.judge import Entry, Judge, Progress
from labjudge.judging.score import unbuilt
from labjudge.model.problem import Problem
from labjudge.model.result import Result
from labjudge.model.submission import Submission
from labjudge.model.text import printable, printable_lines
from labjudge.model.verdict import Verdict


def entries_of(students: Sequence[Student], problems: Sequence[Problem]) -> list[Entry]:
    return [
        Entry(problem, handin, owner=student.id)
        for student in students
        for problem in problems
        if isinstance(handin := student.handins.get(problem.id), Submission)
    ]


def grade_class(
    judge: Judge, students: Sequence[Student], problems: Sequence[Problem], progress: Progress
) -> list[Graded]:
    """Each mark is the score as it stands, before the rules of any assignment."""
    entries = entries_of(students, problems)
    judged = {
        (entry.owner, entry.problem.id): result
        for entry, result in zip(entries, judge.results(entries, progress), strict=True)
    }

    def result_of(student: Student, problem: Problem) -> Result | None:
        handin = student.handins.get(problem.id)
        if isinstance(handin, Damaged):
            return unbuilt(problem.root, Verdict.CE, printable_lines(handin.cause))
        if isinstance(handin, Unreadable):
            return unbuilt(problem.root, Verdict.JE, printable(handin.cause))
        return judged.get((student.id, problem.id))

    def row_of(student: Student) -> Graded:
        results = {problem.id: result_of(student, problem) for problem in problems}
        marks = {name: result.score if result else Fraction(0) for name, result in results.items()}
        return Graded(student, results, marks, total_of(marks.values()))

    return [row_of(student) for student in students]
