"""What a student may see of a result. Every report for students goes through here."""

from dataclasses import replace

from labjudge.model.result import JUDGE_ERROR_FEEDBACK, CaseResult, Result
from labjudge.model.verdict import Verdict


def student_view(result: Result) -> Result:
    """Holds nothing that the program printed on a hidden case, and no reason for a JE."""
    is_ours = result.verdict is Verdict.JE
    return replace(
        result,
        message=JUDGE_ERROR_FEEDBACK if is_ours else result.message,
        cases=tuple(map(_case_view, result.cases)),
    )


def _case_view(case: CaseResult) -> CaseResult:
    outcome = case.outcome
    if case.is_sample and outcome.verdict is not Verdict.JE:
        return case
    safe = replace(
        outcome, message=outcome.feedback, output_preview="", stderr_preview="", output=None
    )
    return replace(case, outcome=safe)
