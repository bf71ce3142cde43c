"""Grades every hand-in of a class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from labjudge.classroom.handins import Damaged, Student, Unreadable
from labjudge.judging.judge import Entry, Judge, Progress
from labjudge.judging.score import unbuilt
from labjudge.model.problem import Problem
from labjudge.model.result import Result
from labjudge.model.submission import Submission
from labjudge.model.text import printable, printable_lines
from labjudge.model.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Graded:
    student: Student
    results: Mapping[str, Result | None]
    """For every problem by id, None where nothing was handed in."""

    @property
    def total(self) -> Fraction | None:
        """None while a JE leaves any mark open."""
        scores = [result.score for result in self.results.values() if result]
        return None if None in scores else sum(filter(None, scores), Fraction(0))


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

    return [
        Graded(student, {problem.id: result_of(student, problem) for problem in problems})
        for student in students
    ]
