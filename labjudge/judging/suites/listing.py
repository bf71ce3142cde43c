"""Lists a suite's tests against the reference, and makes each a case."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from labjudge.fileio.values import parse_number, parse_seconds
from labjudge.judging.judge import Entry, Judge
from labjudge.judging.suites.running import complaint_in
from labjudge.model.errors import InputError, JudgeError, Mistake
from labjudge.model.limits import Limits
from labjudge.model.problem import Case, Group, Problem, ScoreRule, Suite
from labjudge.model.result import Result
from labjudge.model.submission import Submission
from labjudge.model.verdict import Verdict

MAX_TESTS = 2000
_FORMAT = 1
_EVERY_TEST = "."
_LISTING_LIMITS = Limits(cpu_seconds=30, memory_bytes=1 << 30)


@dataclass(frozen=True, slots=True)
class _Test:
    id: str
    points: Fraction | None
    cpu_seconds: float | None


def with_tests(judge: Judge, problem: Problem, suite: Suite, must_pass: bool = True) -> Problem:
    """The reference must pass every test, unless the caller is about to judge it."""
    try:
        if suite.reference:
            listed = json.loads(_list(judge, problem, suite.reference))
        else:
            listed = _stored(json.loads(suite.listing or b""))
        problem = replace(problem, root=_tree(problem.root, list(_tests(listed)), suite.is_even))
    except (ValueError, KeyError, TypeError) as error:
        raise InputError.at(problem.directory, f"its tests cannot be used: {error}") from error
    if suite.reference and must_pass:
        _require_passing(problem, judge.results([Entry(problem, suite.reference)])[0])
    return problem


def listing_of(cases: Iterable[Case]) -> bytes:
    """What lets these tests run without the reference. They get no points of their own."""
    tests = [{"id": c.test, "points": None, "time_limit": str(c.limits.cpu_seconds)} for c in cases]
    return json.dumps({"format": _FORMAT, "tests": tests}, indent=1).encode()


def _stored(listing: dict[str, object]) -> object:
    if listing["format"] != _FORMAT:
        raise ValueError("their listing is in a newer format; upgrade labjudge")
    return listing["tests"]


def _list(judge: Judge, problem: Problem, reference: Submission) -> bytes:
    case = replace(
        next(problem.root.cases()), name="tests", test=_EVERY_TEST, limits=_LISTING_LIMITS
    )
    alone = replace(problem, root=Group("", (case,), None))
    (result,) = judge.results([Entry(alone, reference, wants_output=True)])
    _require_passing(problem, result)
    assert result.cases[0].outcome.output
    said = judge.files.read(result.cases[0].outcome.output)
    if not said.startswith(b"["):
        raise ValueError(f"listing them failed: {complaint_in(said)}")
    return said


def _require_passing(problem: Problem, result: Result) -> None:
    faults = [result.message] if result.message else []
    outcomes = [case.outcome for case in result.cases if case.outcome.verdict is not Verdict.AC]
    faults += [f"{outcome.case}: {outcome.verdict}: {outcome.message}" for outcome in outcomes]
    if result.verdict is Verdict.JE:
        raise JudgeError(f"the tests of {problem.id} cannot be run: {faults[0]}")
    if faults:
        raise InputError(Mistake(problem.directory, f"the reference fails: {f}") for f in faults)


def _tests(listed: Sequence[dict[str, str]]) -> Iterator[_Test]:
    if len(listed) > MAX_TESTS:
        raise ValueError(f"there are more than {MAX_TESTS:,}")
    for test in listed:
        points, limit = test["points"], test["time_limit"]
        try:
            yield _Test(
                str(test["id"]),
                None if points is None else parse_number(points),
                None if limit is None else parse_seconds(limit),
            )
        except ValueError as error:
            raise ValueError(f"a marker of {test['id']}: {error}") from error


def _tree(root: Group, tests: list[_Test], is_even: bool) -> Group:
    groups = [group for group in root.children if isinstance(group, Group)]
    by_group = {
        group.name: [
            (file, test)
            for file in group.cases()
            for test in tests
            if test.id.partition("::")[0] == file.test
        ]
        for group in groups
    }
    if empty := [name for name, found in by_group.items() if not found]:
        raise ValueError(f"there is no test in the group {empty[0]}")

    scored = [group for group in groups if group.name != "sample"] or groups
    points: dict[str, Fraction] = {}
    for pool in [scored] if is_even else [[group] for group in scored]:
        members = [test for group in pool for _, test in by_group[group.name]]
        points |= _shares(
            members, sum((g.max_score or Fraction(0) for g in pool), Fraction(0)), pool[0]
        )
    made = [_group(group, by_group[group.name], points) for group in groups]
    total = sum((group.max_score or Fraction(0) for group in made), Fraction(0))
    return replace(root, children=tuple(made), max_score=total)


def _shares(tests: list[_Test], total: Fraction, group: Group) -> dict[str, Fraction]:
    """Tests without a `points` marker share what the others leave."""
    stated = {test.id: test.points for test in tests if test.points is not None}
    if group.score_rule is not ScoreRule.SUM:
        if stated:
            raise ValueError(f"the group {group.name} has `points` markers but no `scoring: sum`")
        return {test.id: total for test in tests}
    left, others = total - sum(stated.values()), len(tests) - len(stated)
    if others and left <= 0 < total:
        raise ValueError("the `points` markers leave nothing for the tests that have none")
    return {test.id: stated[test.id] if test.id in stated else left / others for test in tests}


def _group(group: Group, found: list[tuple[Case, _Test]], points: dict[str, Fraction]) -> Group:
    cases, seen = [], Counter[str]()
    for file, test in found:
        # A parametrised test's id quotes its data, which a hidden case's name must not.
        function, bracket, _ = test.id.partition("::")[2].partition("[")
        seen[function] += 1
        number = f"[{seen[function]}]" if bracket or seen[function] > 1 else ""
        cases.append(
            replace(
                file,
                name=f"{group.name}/{function}{number}",
                test=test.id,
                points=points.get(test.id, Fraction(0)),
                limits=replace(
                    file.limits, cpu_seconds=test.cpu_seconds or file.limits.cpu_seconds
                ),
            )
        )
    is_summed = group.score_rule is ScoreRule.SUM
    max_score = sum((case.points for case in cases), Fraction(0)) if is_summed else group.max_score
    return replace(group, children=tuple(cases), max_score=max_score)
