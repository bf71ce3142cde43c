"""Tells whose fault a JE is: the problem's, through its checker or interactor, or the machine's."""

from collections.abc import Iterator

from labjudge.authoring.verify.findings import Finding, Kind, Level
from labjudge.model.problem import Case
from labjudge.model.procedure import Referee
from labjudge.model.result import Outcome
from labjudge.model.submission import Submission


def referees_of(case: Case) -> Iterator[Referee[Submission]]:
    yield from filter(None, (case.procedure.interactor, *case.procedure.checkers))


def culprit(case: Case, outcome: Outcome) -> str | None:
    """The referee that a JE is down to. Judging starts the message of such a JE with its name."""
    return next((r.name for r in referees_of(case) if outcome.message.startswith(r.name)), None)


def of_judge_error(case: Case, outcome: Outcome, whose_output: str) -> Finding:
    """Never about the solution that happened to meet it."""
    if name := culprit(case, outcome):
        text = f"gives no ruling on {whose_output}: {outcome.message}"
        return Finding(Level.ERROR, Kind.CHECKER, text, name, (case.name,))
    return Finding(Level.FAILURE, Kind.JUDGE, outcome.message, None, (case.name,))
