"""Finds, for students who fail only hidden cases, a small failing input that they may be shown."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from labjudge.classroom.records import Graded
from labjudge.fileio.text import clean
from labjudge.formats.problems import load_kit
from labjudge.judging.counterexamples import Counterexample, find_counterexamples, obstacle
from labjudge.judging.judge import Judge, Progress
from labjudge.judging.prepare import prepare
from labjudge.judging.student_view import open_view
from labjudge.model.errors import InputError, JudgeError, SubmissionError
from labjudge.model.job import Program
from labjudge.model.limits import KIB
from labjudge.model.problem import Problem
from labjudge.model.result import Result
from labjudge.model.submission import Submission
from labjudge.model.text import PREVIEW_BYTES
from labjudge.model.verdict import Verdict

SECONDS_PER_PROGRAM = 10
# What a report shows whole. Nobody works through more by hand.
MOST_INPUT_BYTES = PREVIEW_BYTES
MOST_INPUT_LINES = 40

# No amount of blanks makes a larger file the same as an input that is small enough to show.
_MOST_HIDDEN_BYTES = 64 * KIB
_BLAMELESS = (Verdict.AC, Verdict.JE)


@dataclass(frozen=True, slots=True)
class _Wanted:
    """One program, and all who handed it in."""

    submission: Submission
    student_ids: list[str]


def search_count(rows: Sequence[Graded], problems: Sequence[Problem]) -> int:
    """What `with_counterexamples` counts its progress up to."""
    return sum(1 for problem in problems for _ in _in_need(rows, problem))


def with_counterexamples(
    judge: Judge,
    rows: Sequence[Graded],
    problems: Sequence[Problem],
    warn: Callable[[str], None],
    progress: Progress = lambda _: None,
    seconds: float = SECONDS_PER_PROGRAM,
) -> list[Graded]:
    """Whatever goes wrong with a problem's search, it costs one warning and nothing else."""
    found: dict[str, dict[str, Counterexample]] = {row.student.id: {} for row in rows}
    for problem in problems:
        if not (handins := dict(_in_need(rows, problem))):
            continue
        troubles: list[str] = []
        try:
            finds = _search(judge, problem, handins, seconds, progress, troubles.append)
        except (InputError, JudgeError, SubmissionError, OSError) as error:
            reason = str(error).partition("\n")[0]
            warn(f"no counterexamples for {problem.id}: {reason}")
            continue
        if troubles:
            warn(f"some counterexamples for {problem.id} may be missing: {troubles[0]}")
        for student_id, find in finds.items():
            found[student_id][problem.id] = find
    return [replace(row, counterexamples=found[row.student.id]) for row in rows]


def _in_need(rows: Sequence[Graded], problem: Problem) -> Iterator[tuple[str, Submission]]:
    for row in rows:
        handin, result = row.student.handins.get(problem.id), row.results[problem.id]
        if isinstance(handin, Submission) and result and _fails_unseen(result):
            yield row.student.id, handin


def _fails_unseen(result: Result) -> bool:
    """A failed sample is a counterexample already."""
    failed = [case for case in result.cases if case.outcome.verdict not in _BLAMELESS]
    is_failing = result.verdict not in _BLAMELESS and bool(failed)
    return is_failing and not any(case.is_sample for case in failed)


def _search(
    judge: Judge,
    problem: Problem,
    handins: Mapping[str, Submission],
    seconds: float,
    progress: Progress,
    warn: Callable[[str], None],
) -> dict[str, Counterexample]:
    kit = load_kit(problem, judge.languages)
    if reason := obstacle(problem, kit):
        raise InputError.at(problem.directory, reason)
    programs: dict[Program, _Wanted] = {}
    for student_id, handin in handins.items():
        program = prepare(handin, problem.id, problem.build_rules, judge.languages, judge.files)
        programs.setdefault(program, _Wanted(handin, [])).student_ids.append(student_id)
    progress(len(handins) - len(programs))

    is_hidden = _hidden_test(problem)
    submissions = [wanted.submission for wanted in programs.values()]
    finds = find_counterexamples(
        judge, problem, kit, submissions, seconds, progress=progress, warn=warn
    )
    like = next(problem.root.cases())
    return {
        student_id: replace(find, outcome=open_view(find.outcome, like))
        for wanted, find in zip(programs.values(), finds, strict=True)
        if find and _is_small(find.input) and not is_hidden(find.input)
        for student_id in wanted.student_ids
    }


def _is_small(data: bytes) -> bool:
    return len(data) <= MOST_INPUT_BYTES and len(data.splitlines()) <= MOST_INPUT_LINES


def _hidden_test(problem: Problem) -> Callable[[bytes], bool]:
    """Word for word: with other blanks or line ends, it would give a hidden case away as well."""

    def words(data: bytes) -> bytes:
        return b" ".join(clean(data).split())

    hidden = {
        words(case.input.read_bytes())
        for case in problem.root.cases()
        if not case.is_sample and case.input.stat().st_size <= _MOST_HIDDEN_BYTES
    }
    return lambda data: words(data) in hidden
