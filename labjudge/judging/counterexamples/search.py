"""Runs programs on generated inputs of growing size, until each fails or its time is spent."""

from collections.abc import Callable, Collection, Sequence

from labjudge.judging.counterexamples.records import ALL_FAILURES, Counterexample
from labjudge.judging.judge import Judge
from labjudge.model.kit import Kit
from labjudge.model.problem import Problem
from labjudge.model.submission import Submission
from labjudge.model.verdict import Verdict


def obstacle(problem: Problem, kit: Kit) -> str:
    """Why this problem cannot be searched, or nothing."""
    if problem.build_rules.suite:
        return "has pytest tests, which take no input that could be generated"
    if not kit.generators:
        return "has no generator; add generators/NAME.py, which prints an input for `SEED SIZE`"
    if not kit.reference and not any(s.expectation.is_right for s in kit.solutions):
        return "has no reference to compare with; add reference.py or one in solutions/accepted/"
    return ""


def find_counterexamples(
    judge: Judge,
    problem: Problem,
    kit: Kit,
    submissions: Sequence[Submission],
    seconds: float,
    seed: int = 1,
    wanted: Collection[Verdict] = ALL_FAILURES,
    progress: Callable[[int], None] | None = None,
    warn: Callable[[str], None] | None = None,
) -> list[Counterexample | None]:
    """For each program, a shrunk input on which it gets a wanted verdict.

    `seconds` is the allowance for each program. `progress` is told how many more programs are
    done, and `warn` of inputs that could not be used. Raises InputError where there is an
    `obstacle`, or where the problem's own programs yield no input at all.
    """
    raise NotImplementedError
