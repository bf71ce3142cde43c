"""Gives a full mark to a problem whose package states none, so that it can stand in a gradebook."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction

from labjudge.judging.score import flawless_score
from labjudge.model.errors import InputError, Mistake
from labjudge.model.problem import Problem
from labjudge.model.result import Result
from labjudge.model.text import points_in_words

Results = Mapping[str, Result | None]
"""One student's, by problem."""


def require_markable(problems: Sequence[Problem]) -> None:
    text = "counts a lower score as better, which cannot be a mark; `judge run` shows its scores"
    if refused := [Mistake(p.directory, text) for p in problems if p.lower_is_better]:
        raise InputError(refused)


def with_full_marks(
    problems: Sequence[Problem], results: Sequence[Results]
) -> tuple[list[Problem], list[Results]]:
    """That of a flawless run, or where a checker or a grader decides, the class's best."""
    settled = [
        _with_full_mark(problem, results) if problem.root.max_score is None else problem
        for problem in problems
    ]
    most = {problem.id: problem.root.max_score for problem in settled}
    return settled, [
        {name: result and replace(result, max_score=most[name]) for name, result in own.items()}
        for own in results
    ]


def _with_full_mark(problem: Problem, results: Sequence[Results]) -> Problem:
    most, source = flawless_score(problem.root), "what passing every case earns"
    if most is None:
        scores = (result.score for own in results if (result := own[problem.id]))
        most, source = max(filter(None, scores), default=Fraction(0)), "the best score in the class"
    most = max(most, Fraction(0))
    notice = f"states no maximum; marks are out of {points_in_words(most)}, {source}"
    root = replace(problem.root, max_score=most)
    return replace(problem, root=root, notices=(*problem.notices, notice))
