from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from labjudge.classroom.assignment import Assignment
from labjudge.classroom.full_marks import require_markable, with_full_marks
from labjudge.classroom.marks import marked
from labjudge.classroom.records import Student
from labjudge.model.errors import InputError
from labjudge.model.problem import Case, Group, Problem
from labjudge.model.procedure import Procedure, Referee, Scoring
from labjudge.model.result import Result
from labjudge.model.verdict import Verdict

OPEN = Procedure((Referee("checker", None, scoring=Scoring.REQUIRED),))


def unbounded(procedure):
    cases = tuple(Case(name, Path(), Path(), Fraction(5), procedure=procedure) for name in "ab")
    return Problem("p", "p", Path("p"), Group("", cases, None))


@pytest.mark.parametrize(
    ("procedure", "most", "weighted"), [(Procedure(), 10, [80, 20]), (OPEN, 8, [100, 25])]
)
def test_a_problem_without_a_maximum_gets_a_full_mark(procedure, most, weighted):
    scored = [{"p": Result(Verdict.AC, score, None)} for score in (Fraction(8), Fraction(2), -3)]
    scored += [{"p": None}, {"p": Result(Verdict.JE, None, None)}]
    (problem,), results = with_full_marks([unbounded(procedure)], scored)
    assert problem.root.max_score == most
    assert f"out of {most}" in problem.notices[0]
    assignment = Assignment(problems={"p": Fraction(100)})
    totals = [marked(Student("s", "s", {}), own, assignment).total for own in results]
    assert totals == [*weighted, 0, 0, None]


def test_a_score_to_be_minimised_is_no_mark():
    with pytest.raises(InputError, match="lower score as better"):
        require_markable([replace(unbounded(OPEN), lower_is_better=True)])
