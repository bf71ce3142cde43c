"""A DMOJ problem has no place for solutions, validators or a statement."""

from labjudge.languages.registry import Languages
from labjudge.model.errors import Mistake
from labjudge.model.kit import Kit
from labjudge.model.problem import Problem


def read_kit(problem: Problem, languages: Languages, mistakes: list[Mistake] | None = None) -> Kit:
    return Kit()
