"""What a student may see of a result. Every report for students goes through here."""

from dataclasses import replace

from labjudge.model.problem import Case, Problem
from labjudge.model.result import JUDGE_ERROR_FEEDBACK, CaseResult, Outcome, Result
from labjudge.model.verdict import Verdict


def student_view(result: Result, problem: Problem, reveals_hidden: bool = False) -> Result:
    """Holds nothing that the program printed on a hidden case, and no reason for a JE.

    In the view, `is_sample` says whether the case's data may be shown.
    """
    is_ours = result.verdict is Verdict.JE
    cases = {case.name: case for case in problem.root.cases()}
    return replace(
        result,
        message=JUDGE_ERROR_FEEDBACK if is_ours else result.message,
        cases=tuple(
            _case_view(judged, cases[judged.outcome.case], reveals_hidden)
            for judged in result.cases
        ),
    )


def open_view(outcome: Outcome, case: Case) -> Outcome:
    """For an input that the student may see.

    What a referee writes for staff is still withheld: it may tell how the problem is solved.
    """
    is_ruling = case.procedure.has_referee and outcome.verdict in (Verdict.AC, Verdict.WA)
    return replace(outcome, message=outcome.feedback) if is_ruling else outcome


def _case_view(judged: CaseResult, case: Case, reveals_hidden: bool) -> CaseResult:
    outcome = judged.outcome
    if (judged.is_sample or reveals_hidden) and outcome.verdict is not Verdict.JE:
        return replace(judged, outcome=open_view(outcome, case), is_sample=True)
    safe = replace(
        outcome,
        message=outcome.feedback,
        output_preview="",
        stderr_preview="",
        output=None,
        output_key="",
        dialogue="",
    )
    return replace(judged, outcome=safe)
