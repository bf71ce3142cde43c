"""What a student may see of a result. Every report for students goes through here."""

from dataclasses import replace

from labjudge.model.result import JUDGE_ERROR_FEEDBACK, CaseResult, Result
from labjudge.model.verdict import Verdict


def student_view(result: Result, reveals_hidden: bool = False) -> Result:
    """Holds nothing that the program printed on a hidden case, and no reason for a JE.

    In the view, `is_sample` says whether the case's data may be shown.
    """
    is_ours = result.verdict is Verdict.JE
    return replace(
        result,
        message=JUDGE_ERROR_FEEDBACK if is_ours else result.message,
        cases=tuple(_case_view(case, reveals_hidden) for case in result.cases),
    )


def _case_view(case: CaseResult, reveals_hidden: bool) -> CaseResult:
    outcome = case.outcome
    if (case.is_sample or reveals_hidden) and outcome.verdict is not Verdict.JE:
        return replace(case, is_sample=True)
    safe = replace(
        outcome,
        message=outcome.feedback,
        output_preview="",
        stderr_preview="",
        output=None,
        output_key="",
        dialogue="",
    )
    return replace(case, outcome=safe)
