"""The setter's programs and papers. Judging a hand-in needs none of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path

from labjudge.model.errors import Mistake
from labjudge.model.limits import Limits
from labjudge.model.submission import Submission
from labjudge.model.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Tool:
    """A generator or a validator."""

    path: Path
    source: Submission
    limits: Limits
    fine_exits: tuple[int, ...] = (0,)


class Score(StrEnum):
    ANY = "any"
    FULL = "full"
    PARTIAL = "partial"


@dataclass(frozen=True, slots=True)
class Expectation:
    verdicts: frozenset[Verdict]
    """The solution's own verdict must be one of these."""
    score: Score = Score.ANY

    @property
    def is_right(self) -> bool:
        return self.verdicts == {Verdict.AC} and self.score is Score.FULL


RIGHT = Expectation(frozenset({Verdict.AC}), Score.FULL)


@dataclass(frozen=True, slots=True)
class Solution:
    name: str
    """Such as `accepted/bfs.py`."""
    path: Path
    expectation: Expectation


@dataclass(frozen=True, slots=True)
class Kit:
    reference: Path | None = None
    solutions: tuple[Solution, ...] = ()
    cross_checks: tuple[Path, ...] = ()
    """Solvers kept outside the problem. They must agree with the reference, but may be slow."""
    validators: tuple[Tool, ...] = ()
    generators: Mapping[str, Tool] = field(default_factory=dict)
    statement: Path | None = None
    oddities: tuple[Mistake, ...] = ()
    """What lies in the problem unused, though it looks as if it were meant to be used."""
    authority_source: Submission | None = None
    """The program at `authority`, where it can be read."""

    @property
    def authority(self) -> Path | None:
        """What answers new inputs: the reference, or else the first right solution."""
        right = (solution.path for solution in self.solutions if solution.expectation.is_right)
        return self.reference or next(right, None)
