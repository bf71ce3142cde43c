"""How a checker or an interactor is called, and what its reply means. Pure functions."""

import re
from fractions import Fraction
from typing import Any

from labjudge.judging.kinds.records import Reply, Ruling
from labjudge.model.errors import JudgeError
from labjudge.model.procedure import Protocol, Referee, Scoring
from labjudge.model.text import PREVIEW_BYTES, printable, printable_lines, shortened

INPUT, ANSWER, OUTPUT, FEEDBACK = "case.in", "case.ans", "case.out", "feedback"
NEXT_INPUT = "nextpass.in"

_KATTIS_ACCEPTS, _KATTIS_REJECTS = 42, 43
_SCORE, _MULTIPLIER = "score.txt", "score_multiplier.txt"
# A wrong answer, a wrong format, output left over, and output that ends early.
_TESTLIB_REJECTS = (1, 2, 4, 8)
_TESTLIB_POINTS = 7
_POINTS = re.compile(rb"^points (\S+) ?", re.MULTILINE)
_PERCENT = re.compile(rb"^partially correct \((\d{1,3})\) ?", re.MULTILINE)
_NUMBER = re.compile(
    rb"[-+]?(?:\d{1,40}(?:\.\d{0,400})?|\.\d{1,400})(?:[eE][-+]?\d{1,2}|[eE]-\d{3})?"
)
# Referees compute in floating point and print six digits.
_ROUNDING = Fraction(1, 100_000)


def arguments(referee: Referee[Any]) -> tuple[str, ...]:
    if referee.protocol is Protocol.KATTIS:
        return (INPUT, ANSWER, f"{FEEDBACK}/", *referee.args)
    return (INPUT, OUTPUT, ANSWER, *referee.args)


def ruling_in(reply: Reply, referee: Referee[Any], max_points: Fraction) -> Ruling:
    """Raises JudgeError where the reply is not one that the protocol has."""
    try:
        if referee.protocol is Protocol.KATTIS:
            return _kattis(reply, referee.scoring, max_points)
        return _testlib(reply)
    except ValueError as error:
        said = f"\n{words}" if (words := _words(reply.stderr)) else ""
        raise JudgeError(f"{referee.name} {error}{said}") from error


def _kattis(reply: Reply, scoring: Scoring, max_points: Fraction) -> Ruling:
    files = reply.files
    if reply.exit_code not in (_KATTIS_ACCEPTS, _KATTIS_REJECTS):
        raise ValueError(
            f"exited with {reply.exit_code}; it must exit with 42 to accept or 43 to reject, "
            "unless the problem says that its protocol is testlib"
        )
    feedback = _words(files.get("teammessage.txt", b""))
    message = _words(files.get("judgemessage.txt", b"")) or _words(reply.stderr) or feedback
    if reply.exit_code == _KATTIS_REJECTS:
        if NEXT_INPUT in files:
            raise ValueError(f"rejected the output, and yet wrote {NEXT_INPUT}")
        return Ruling(False, message, feedback)

    credit = Fraction(1)
    written = [name for name in (_SCORE, _MULTIPLIER) if name in files]
    if scoring is Scoring.FORBIDDEN and written:
        raise ValueError(f"wrote {written[0]}, but this case takes no score")
    if scoring in (Scoring.OPEN, Scoring.REQUIRED):
        if _MULTIPLIER in files:
            raise ValueError(f"wrote {_MULTIPLIER}, but this case has no maximum to multiply")
        if not written and scoring is Scoring.REQUIRED and NEXT_INPUT not in files:
            raise ValueError(f"accepted the output, but wrote no {_SCORE}")
        points = _number(files[_SCORE], f"in {_SCORE}") if written else None
        return Ruling(True, message, feedback, points=points)
    if _SCORE in files and _MULTIPLIER in files:
        raise ValueError(f"wrote both {_SCORE} and {_MULTIPLIER}; it may write one")
    if _MULTIPLIER in files:
        credit = _share(files[_MULTIPLIER], Fraction(1), f"in {_MULTIPLIER}")
    elif _SCORE in files and max_points:
        credit = _share(files[_SCORE], max_points, f"in {_SCORE}")
    return Ruling(True, message, feedback, credit)


def _testlib(reply: Reply) -> Ruling:
    code, stderr = reply.exit_code, reply.stderr
    # `_pc(n)` exits with n or 50 + n, which would pass for any other ruling.
    if (match := _PERCENT.match(stderr)) and code - int(match[1]) in (0, 50):
        credit = _share(match[1], Fraction(100), "as a percentage")
    elif code == _TESTLIB_POINTS and (match := _POINTS.search(stderr)):
        credit = _share(match[1], Fraction(1), "as its points")
    elif code == 0 or code in _TESTLIB_REJECTS:
        return Ruling(code == 0, _words(stderr).removeprefix("ok ") if code else "")
    else:
        raise ValueError(f"failed with exit code {code}")
    return Ruling(credit > 0, _words(stderr[match.end() :]), credit=credit)


def _number(text: bytes, place: str) -> Fraction:
    if not _NUMBER.fullmatch(text.strip()):
        found = printable(text.strip()[:40]) or "nothing"
        raise ValueError(f"gave {found} {place}; expected a number")
    return Fraction(text.decode().strip())


def _share(text: bytes, whole: Fraction, place: str) -> Fraction:
    share = _number(text, place) / whole
    if not 0 <= share <= 1 + _ROUNDING:
        found = text.strip()[:40].decode()
        raise ValueError(f"gave {found} {place}; expected a number from 0 to {float(whole):g}")
    return Fraction(1) if share >= 1 - _ROUNDING else share


def _words(text: bytes) -> str:
    return printable_lines(shortened(text.strip(), PREVIEW_BYTES).replace(b"\r\n", b"\n"))
