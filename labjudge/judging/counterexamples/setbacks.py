"""Tallies what went wrong on the way, so that the user hears of each kind once."""

from collections import Counter
from pathlib import Path

from labjudge.model.errors import InputError, Mistake
from labjudge.model.result import Outcome
from labjudge.model.text import count_of, printable
from labjudge.model.verdict import Verdict

_COMPILER_LINES = 20


class Setbacks:
    def __init__(self) -> None:
        self._counts = Counter[str]()
        self._first: dict[str, str] = {}
        self.has_judge_error = False

    def note(self, what: str, origin: str, detail: str, verdict: Verdict | None = None) -> None:
        """`what` is completed by a number of inputs."""
        self._counts[what] += 1
        self._first.setdefault(what, f"`{origin}`: " + detail.strip().partition("\n")[0])
        self.has_judge_error |= verdict is Verdict.JE

    def note_failure(self, who: str, origin: str, outcome: Outcome) -> None:
        what = f"{who} got {outcome.verdict} on"
        self.note(what, origin, outcome.message or outcome.verdict.in_words, outcome.verdict)

    def in_words(self) -> list[str]:
        return [
            printable(f"{what} {count_of(count, 'input')}, such as {self._first[what]}")
            for what, count in self._counts.items()
        ]


def not_compiled(path: Path | str, message: str) -> InputError:
    """A mistake for each line, which keeps the compiler's words readable."""
    lines = ["does not compile:", *message.splitlines()[:_COMPILER_LINES]]
    return InputError(Mistake(path, line) for line in lines)
