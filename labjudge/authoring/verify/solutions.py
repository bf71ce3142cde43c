"""Judges the solutions on the problem's own tree, sparing the time of those that are too slow."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace

from labjudge.authoring.verify.blame import of_judge_error
from labjudge.authoring.verify.expectations import meets, surprise
from labjudge.authoring.verify.findings import Finding, Kind, Level
from labjudge.authoring.verify.tree import hasty
from labjudge.judging import score
from labjudge.judging.judge import Entry, Judge, Progress
from labjudge.languages.toolchain import find_toolchain
from labjudge.model.errors import JudgeError
from labjudge.model.kit import Score, Solution
from labjudge.model.problem import Problem
from labjudge.model.result import Outcome, Result
from labjudge.model.submission import Submission
from labjudge.model.verdict import Verdict


@dataclass(frozen=True, slots=True)
class Row:
    """One solution, judged."""

    solution: Solution
    source: Submission
    result: Result
    is_cut_short: bool = False
    """Stopped at a TLE that settled its verdict. The score is what it had earned by then."""
    is_skipped: bool = False
    """Its toolchain is not installed."""

    @property
    def outcomes(self) -> dict[str, Outcome]:
        return {case.outcome.case: case.outcome for case in self.result.cases}


def judge_solutions(
    judge: Judge, problem: Problem, sources: Mapping[Solution, Submission], progress: Progress
) -> list[Row]:
    # As in `regen`, the jury may use any language.
    real = replace(problem, build_rules=replace(problem.build_rules, languages=None))
    quick = replace(real, root=hasty(real.root))

    def results(trees: Mapping[Solution, Problem], progress: Progress | None) -> None:
        for is_timed in (True, False):
            some = [solution for solution in trees if _is_timed(solution) is is_timed]
            entries = (Entry(trees[solution], sources[solution]) for solution in some)
            runner = replace(judge, reuse_runs=False) if is_timed else judge
            found.update(zip(some, runner.results(entries, progress), strict=True))

    def has_more(solution: Solution) -> bool:
        outcomes = {case.outcome.case: case.outcome for case in found[solution].cases}
        return bool(outcomes and score.next_batches(real.root, outcomes))

    found: dict[Solution, Result] = {}
    needs_score = {s for s in sources if s.expectation.score is Score.PARTIAL}
    results({s: real if s in needs_score else quick for s in sources}, progress)
    results({s: real for s in sources if has_more(s) and not _ran_out_of_time(found[s])}, None)
    return [
        Row(
            solution,
            source,
            found[solution],
            has_more(solution),
            _lacks_tools(judge, found[solution]),
        )
        for solution, source in sources.items()
    ]


def findings_of(row: Row, problem: Problem, explained: Collection[str]) -> Iterator[Finding]:
    """A JE on one of the `explained` cases has a cause that is reported elsewhere."""
    solution, result = row.solution, row.result
    if row.is_skipped:
        yield Finding(Level.ADVICE, Kind.SKIPPED, f"was not run: {result.message}", solution.name)
    elif result.verdict is Verdict.JE and not result.cases:
        yield Finding(Level.FAILURE, Kind.JUDGE, f"was not run: {result.message}", solution.name)
    elif meets(result, solution.expectation) is False:
        yield surprise(solution, result)
    outcomes = row.outcomes
    for case in problem.root.cases():
        outcome = outcomes.get(case.name)
        if outcome and outcome.verdict is Verdict.JE and case.name not in explained:
            yield of_judge_error(case, outcome, f"the output of {solution.name}")


def _is_timed(solution: Solution) -> bool:
    return not solution.expectation.verdicts.isdisjoint({Verdict.AC, Verdict.TLE})


def _ran_out_of_time(result: Result) -> bool:
    return any(case.outcome.verdict is Verdict.TLE for case in result.cases)


def _lacks_tools(judge: Judge, result: Result) -> bool:
    if result.verdict is not Verdict.JE or result.cases or not result.language:
        return False
    try:
        find_toolchain(judge.languages[result.language])
    except JudgeError:
        return True
    return False
