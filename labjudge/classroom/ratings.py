"""Verdicts as people are shown them, so that an AC which earned less is not taken for a pass."""

from enum import StrEnum
from fractions import Fraction

from labjudge.model.result import GroupResult, Outcome, Result
from labjudge.model.verdict import Verdict


class Partial(StrEnum):
    PARTIAL = "partial"

    @property
    def in_words(self) -> str:
        return "Partial credit"


PARTIAL = Partial.PARTIAL
Rating = Verdict | Partial


def rating_of(judged: Outcome | GroupResult | Result) -> Rating:
    if isinstance(judged, Outcome):
        falls_short = judged.credit < 1
    else:
        falls_short = judged.score is not None and judged.score < (judged.max_score or 0)
    return PARTIAL if falls_short and judged.verdict is Verdict.AC else judged.verdict


def percent(credit: Fraction, decimals: int = 2) -> str:
    """Rounded down, so that only full credit reads as 100%."""
    whole, rest = divmod(int(credit * 100 * 10**decimals), 10**decimals)
    return f"{whole}.{rest:0{decimals}}".rstrip("0").rstrip(".") + "%"


def rating_in_words(outcome: Outcome) -> str:
    rating = rating_of(outcome)
    return rating.in_words + (f" ({percent(outcome.credit)})" if rating is PARTIAL else "")


def remark_of(outcome: Outcome) -> str:
    """What the feedback adds to the verdict."""
    return "" if outcome.feedback == outcome.verdict.in_words else outcome.feedback


def fault_in_words(outcome: Outcome) -> str:
    """For staff: why a case did not earn all of its points."""
    said = outcome.message or remark_of(outcome)
    if rating_of(outcome) is PARTIAL:
        return f"{percent(outcome.credit)} credit" + (f": {said}" if said else "")
    return said
