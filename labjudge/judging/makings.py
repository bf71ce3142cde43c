"""Makes the inputs and answers that a package leaves to its own programs."""

from labjudge.judging.judge import Judge
from labjudge.model.errors import InputError
from labjudge.model.problem import Makings, Problem


def with_data(judge: Judge, problem: Problem, makings: Makings) -> Problem:
    raise InputError.at(problem.directory, "lacks some of its inputs or answers")
