"""Whether a solution got what was expected of it, and if not, why. Pure."""

from labjudge.authoring.verify.findings import Finding, Kind, Level
from labjudge.model.kit import Expectation, Score, Solution
from labjudge.model.result import Outcome, Result
from labjudge.model.text import percent_in_words, score_in_words
from labjudge.model.verdict import Verdict

_SCORE_WORDS = {Score.ANY: "", Score.FULL: "all of the points", Score.PARTIAL: "some of the points"}


def meets(result: Result, expectation: Expectation) -> bool | None:
    """None where a JE leaves it open."""
    if result.verdict is Verdict.JE:
        return False if expectation.is_right and _blemishes(result) else None
    if result.verdict not in expectation.verdicts:
        return False
    if expectation.score is Score.ANY:
        return True
    if result.max_score is None:
        is_full = result.verdict is Verdict.AC and not _blemishes(result)
    else:
        is_full = result.score == result.max_score
    return is_full if expectation.score is Score.FULL else bool(result.score) and not is_full


def surprise(solution: Solution, result: Result) -> Finding:
    """For a result that does not meet the solution's expectation."""
    blemishes = _blemishes(result)
    telling = next((o for o in blemishes if o.verdict is result.verdict), None)
    telling = telling or next(iter(blemishes), None)
    got = str(telling.verdict if telling and result.verdict is Verdict.JE else result.verdict)
    if result.verdict in (Verdict.AC, *solution.expectation.verdicts):
        got += f" with {score_in_words(result.score, result.max_score)}"
    why = shortcoming(telling) if telling else result.message or "no case rejects it"
    text = f"should get {_in_words(solution.expectation)}, but gets {got}: {why}"
    cases = (telling.case,) if telling else ()
    return Finding(Level.ERROR, Kind.SOLUTION, text, solution.name, cases)


def is_flawless(outcome: Outcome) -> bool:
    return outcome.verdict is Verdict.AC and outcome.credit >= 1


def shortcoming(outcome: Outcome) -> str:
    if outcome.verdict is not Verdict.AC:
        return outcome.message or outcome.verdict.in_words.lower()
    share = f"{percent_in_words(outcome.credit)} of the case's points"
    return f"{share} ({outcome.message})" if outcome.message else share


def _blemishes(result: Result) -> list[Outcome]:
    outcomes = (case.outcome for case in result.cases)
    return [o for o in outcomes if o.verdict is not Verdict.JE and not is_flawless(o)]


def _in_words(expectation: Expectation) -> str:
    verdicts = " or ".join(verdict for verdict in Verdict if verdict in expectation.verdicts)
    if expectation.score is Score.PARTIAL and Verdict.AC in expectation.verdicts:
        verdicts = ""
    return " with ".join(filter(None, (verdicts, _SCORE_WORDS[expectation.score])))
