"""Scores a tree of groups from the outcomes of its cases. Pure functions.

A JE could have been a pass or a failure, so the tree is scored both ways. No rule gives fewer
points for a pass, so if the two agree the JE cannot have changed the mark.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby

from labjudge.model.problem import Case, Group, ScoreRule, StopRule, VerdictRule
from labjudge.model.result import CaseResult, GroupResult, Outcome, Result
from labjudge.model.verdict import Verdict

_ZERO = Fraction(0)
_WORST_FIRST = (Verdict.JE, Verdict.RTE, Verdict.MLE, Verdict.TLE, Verdict.OLE, Verdict.WA)
_COMBINE: dict[ScoreRule, Callable[[Sequence[Fraction]], Fraction]] = {
    ScoreRule.SUM: lambda scores: sum(scores, _ZERO),
    ScoreRule.MIN: min,
    ScoreRule.MAX: max,
    ScoreRule.MEAN: lambda scores: sum(scores, _ZERO) / len(scores),
}


@dataclass(frozen=True, slots=True)
class Batch:
    """Cases of one group that can run now, in order."""

    cases: tuple[Case, ...]
    stop_rule: StopRule


@dataclass(frozen=True, slots=True)
class _Grade:
    verdict: Verdict
    score: Fraction = _ZERO
    is_open: bool = False
    """Some case below has yet to run."""


_OPEN = _Grade(Verdict.AC, is_open=True)


def next_batches(root: Group, outcomes: Mapping[str, Outcome]) -> list[Batch]:
    """What to run next. Empty once the outcomes settle the result."""
    walk = _Walk(outcomes, je_passes=True)
    walk.group(root)
    return walk.batches


def score(root: Group, outcomes: Mapping[str, Outcome]) -> Result:
    """Outcomes past a stop are left out, so the result does not depend on what ran in parallel."""
    best = worst = _Walk(outcomes, je_passes=True)
    best.group(root)
    if any(outcome.verdict is Verdict.JE for outcome in outcomes.values()):
        worst = _Walk(outcomes, je_passes=False)
        worst.group(root)
    assert not best.batches

    def settle(group: Group) -> GroupResult:
        high, low = best.grades[group.name], worst.grades[group.name]
        if high.score != low.score:
            return GroupResult(group.name, Verdict.JE, None, group.max_score)
        hangs_on_je = high.verdict is Verdict.AC and low.verdict is not Verdict.AC
        verdict = Verdict.JE if hangs_on_je else high.verdict
        return GroupResult(group.name, verdict, high.score, group.max_score)

    whole = settle(root)
    counted = {case.outcome.case for case in best.cases}
    return Result(
        whole.verdict,
        whole.score,
        root.max_score,
        groups=tuple(map(settle, _groups_below(root))),
        cases=tuple(best.cases),
        skipped=tuple(case.name for case in root.cases() if case.name not in counted),
    )


def unbuilt(root: Group, verdict: Verdict, message: str) -> Result:
    """The result where a CE or a JE left no program to run."""
    points = None if verdict is Verdict.JE else _ZERO
    groups = (GroupResult(g.name, verdict, points, g.max_score) for g in _groups_below(root))
    return Result(verdict, points, root.max_score, message, tuple(groups))


def stops(outcome: Outcome, stop_rule: StopRule) -> bool:
    """A JE stops nothing: the cases after it may still settle the mark."""
    return stop_rule is StopRule.FIRST_FAILURE and outcome.verdict not in (Verdict.AC, Verdict.JE)


def _groups_below(group: Group) -> Iterator[Group]:
    for child in group.children:
        if isinstance(child, Group):
            yield child
            yield from _groups_below(child)


class _Walk:
    """One pass over the tree, in order."""

    def __init__(self, outcomes: Mapping[str, Outcome], je_passes: bool) -> None:
        self._outcomes = outcomes
        self._je_passes = je_passes
        self.grades: dict[str, _Grade] = {}
        self.cases: list[CaseResult] = []
        self.batches: list[Batch] = []

    def group(self, group: Group) -> _Grade:
        needed = [self.grades[name] for name in group.needs]
        blocker = next((grade for grade in needed if _blocks(grade)), None)
        if blocker:
            return self._skip(group, blocker)
        grades = self._children(group)
        if any(grade.is_open for grade in grades):
            grade = _OPEN
        else:
            scores = [grade.score for grade in grades] or [_ZERO]
            verdict = _verdict(group.verdict_rule, [grade.verdict for grade in grades])
            grade = _Grade(verdict, _COMBINE[group.score_rule](scores))
        self.grades[group.name] = grade
        return grade

    def _children(self, group: Group) -> list[_Grade]:
        grades: list[_Grade] = []
        blocker = None
        for _, run in groupby(group.children, key=type):
            children = list(run)
            for index, child in enumerate(children):
                if blocker:
                    grade = self._skip(child, blocker)
                elif isinstance(child, Group):
                    grade = self.group(child)
                elif child.name in self._outcomes:
                    grade = self._case(child)
                else:
                    self._ask_for(children[index:], group.stop_rule)
                    grade = blocker = _OPEN
                grades.append(grade)
                if group.stop_rule is StopRule.FIRST_FAILURE and _blocks(grade):
                    blocker = grade
            if group.stop_rule is StopRule.NEVER:
                blocker = None
        return grades

    def _ask_for(self, children: list[Case | Group], stop_rule: StopRule) -> None:
        cases = []
        for case in children:
            assert isinstance(case, Case)
            if case.name not in self._outcomes:
                cases.append(case)
            elif stops(self._outcomes[case.name], stop_rule):
                break
        self.batches.append(Batch(tuple(cases), stop_rule))

    def _case(self, case: Case) -> _Grade:
        outcome = self._outcomes[case.name]
        if outcome.verdict is Verdict.JE:
            self.cases.append(CaseResult(outcome, None, case.is_sample))
            return _Grade(Verdict.AC, case.points) if self._je_passes else _Grade(Verdict.JE)
        points = case.points * outcome.credit if outcome.verdict is Verdict.AC else _ZERO
        self.cases.append(CaseResult(outcome, points, case.is_sample))
        return _Grade(outcome.verdict, points)

    def _skip(self, child: Case | Group, blocker: _Grade) -> _Grade:
        grade = _Grade(blocker.verdict, is_open=blocker.is_open)
        if isinstance(child, Group):
            self.grades.update((group.name, grade) for group in (child, *_groups_below(child)))
        return grade


def _blocks(grade: _Grade) -> bool:
    return grade.is_open or grade.verdict is not Verdict.AC


def _verdict(rule: VerdictRule, verdicts: list[Verdict]) -> Verdict:
    failures = [verdict for verdict in verdicts if verdict is not Verdict.AC]
    if not failures or (rule is VerdictRule.ANY_ACCEPTED and Verdict.AC in verdicts):
        return Verdict.AC
    return (
        min(failures, key=_WORST_FIRST.index) if rule is VerdictRule.WORST_FAILURE else failures[0]
    )
