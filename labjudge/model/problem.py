"""A problem as every reader yields it: a tree of groups whose leaves are cases."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from pathlib import Path

from labjudge.model.limits import Limits
from labjudge.model.procedure import Procedure
from labjudge.model.stored import Blob
from labjudge.model.submission import File, Submission


class CompareMode(StrEnum):
    LINES = "lines"
    TOKENS = "tokens"
    EXACT = "exact"


@dataclass(frozen=True, slots=True)
class Comparison:
    mode: CompareMode = CompareMode.LINES
    tolerance: float | None = None
    """Absolute or relative, whichever is kinder, on tokens that are numbers."""


@dataclass(frozen=True, slots=True)
class Recipe:
    """The call that prints an input."""

    generator: str
    args: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Case:
    name: str
    """Unique in its problem, such as `secret/10`."""
    input: Path
    answer: Path
    """Where the answer belongs. Only the setter's commands load problems that lack one."""
    points: Fraction = Fraction(0)
    is_sample: bool = False
    limits: Limits = field(default_factory=Limits)
    comparison: Comparison = field(default_factory=Comparison)
    args: tuple[str, ...] = ()
    files: tuple[File, ...] = ()
    is_text: bool = True
    """Input and answer are read without a byte order mark and with LF line ends."""
    test: str = ""
    """In a problem with a suite, the pytest id. `input` and `answer` are then the test's file."""
    procedure: Procedure[Submission] = field(default_factory=Procedure)
    recipe: Recipe | None = None
    """With one, the setter's commands also load a case whose input has yet to be made."""
    validator_args: tuple[str, ...] = ()
    held_input: Blob | None = None
    held_answer: Blob | None = None
    """These stand in for the files, with data that this command has made and holds in its store."""


class ScoreRule(StrEnum):
    """How a group combines its children's scores. A child that was skipped scores 0."""

    SUM = "sum"
    MIN = "min"
    MAX = "max"
    MEAN = "mean"


class VerdictRule(StrEnum):
    FIRST_FAILURE = "first_failure"
    WORST_FAILURE = "worst_failure"
    ANY_ACCEPTED = "any_accepted"
    """AC if any child is, else the first failure."""


class StopRule(StrEnum):
    NEVER = "never"
    FIRST_FAILURE = "first_failure"


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    children: tuple["Case | Group", ...]
    max_score: Fraction | None
    score_rule: ScoreRule = ScoreRule.SUM
    verdict_rule: VerdictRule = VerdictRule.FIRST_FAILURE
    stop_rule: StopRule = StopRule.NEVER
    needs: tuple[str, ...] = ()
    """Earlier groups that must be accepted, or this one is skipped."""

    def cases(self) -> Iterator[Case]:
        for child in self.children:
            if isinstance(child, Case):
                yield child
            else:
                yield from child.cases()


@dataclass(frozen=True, slots=True)
class Suite:
    """pytest files in place of cases. Each file is a case until its tests have been listed."""

    files: tuple[File, ...]
    module: str
    """The name under which the tests import the submission."""
    reference: Submission | None
    listing: bytes | None = None
    """The tests as they were listed earlier, for a problem that comes without its reference."""
    is_even: bool = True
    """The points spread over all hidden tests, and not group by group."""


@dataclass(frozen=True, slots=True)
class BuildRules:
    """What a problem asks of the programs that solve it."""

    languages: tuple[str, ...] | None = None
    """None allows all."""
    flags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    entry: str | None = None
    include: tuple[File, ...] = ()
    suite: Suite | None = None
    time_factors: Mapping[str, float] = field(default_factory=dict)
    """By language: what its time limits are multiplied by."""


@dataclass(frozen=True, slots=True)
class Problem:
    id: str
    """The short name that hand-ins and gradebook columns go by."""
    title: str
    directory: Path
    root: Group
    build_rules: BuildRules = field(default_factory=BuildRules)

    @property
    def case_count(self) -> int:
        return sum(1 for _ in self.root.cases())
