"""Rebuilds a problem's answers from its reference: all of them, or none."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO

from labjudge.authoring.diff import short_diff
from labjudge.cache.files import FileStore
from labjudge.fileio.atomic import replace_all
from labjudge.fileio.folders import is_unreadable, unreadable
from labjudge.fileio.text import chunks, clean_chunks, first_line_not_text
from labjudge.formats.problems import load_kit
from labjudge.formats.submissions import read_submission
from labjudge.judging.compare import compare
from labjudge.judging.compare.streams import first_difference
from labjudge.judging.judge import Entry, Judge, Progress
from labjudge.model.errors import InputError
from labjudge.model.problem import Case, Group, Problem
from labjudge.model.result import Outcome, Result
from labjudge.model.verdict import Verdict

# A solver that the judge failed to run might have disagreed.
_BLOCKING = (Verdict.WA, Verdict.JE)


@dataclass(frozen=True, slots=True)
class Change:
    case: str
    is_new: bool
    diff: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Finding:
    """What one solver did wrong, on one case or on none."""

    solver: Path
    case: str | None
    verdict: Verdict
    message: str


@dataclass(frozen=True, slots=True)
class Regenerated:
    problem: Problem
    changes: tuple[Change, ...] = ()
    errors: tuple[Finding, ...] = ()
    """With any of these, nothing was written."""
    warnings: tuple[Finding, ...] = ()
    """Cross-checks that gave no answer to compare."""
    cross_checks: tuple[Path, ...] = ()
    """Those that gave an answer on at least one case."""
    was_written: bool = False


def regenerate(
    judge: Judge, problem: Problem, reference: Path, write: bool, progress: Progress
) -> Regenerated:
    cases = tuple(problem.root.cases())
    entry = Entry(
        _flat(problem, cases), read_submission(reference, judge.languages), wants_output=True
    )
    (made,) = judge.results([entry], progress)
    if errors := tuple(_findings(reference, made)):
        return Regenerated(problem, errors=errors)

    with tempfile.TemporaryDirectory(prefix="labjudge-") as staging:
        outputs = {case.outcome.case: case.outcome for case in made.cases}
        staged = [
            replace(case, answer=_stage(judge.files, outputs[case.name], Path(staging, str(index))))
            for index, case in enumerate(cases)
        ]
        if errors := tuple(_unusable(reference, staged, judge.files)):
            return Regenerated(problem, errors=errors)

        kit = load_kit(problem, judge.languages)
        solvers = [*(s.path for s in kit.solutions if s.expectation.is_right), *kit.cross_checks]
        findings, answered = _cross_check(judge, _flat(problem, staged), solvers, progress)
        errors = tuple(finding for finding in findings if finding.verdict in _BLOCKING)
        warnings = tuple(finding for finding in findings if finding.verdict not in _BLOCKING)

        changes = tuple(filter(None, map(_change, cases, staged)))
        should_write = write and bool(changes) and not errors
        if should_write:
            _write(problem, staged, changes)
    return Regenerated(problem, changes, errors, warnings, tuple(answered), should_write)


def _flat(problem: Problem, cases: Sequence[Case]) -> Problem:
    """Every case runs whatever fails, and the jury may use any language."""
    rules = replace(problem.build_rules, languages=None)
    return replace(problem, root=Group("", tuple(cases), None), build_rules=rules)


def _findings(solver: Path, result: Result) -> Iterator[Finding]:
    if not result.cases:
        yield Finding(solver, None, result.verdict, result.message)
    for case in result.cases:
        if case.outcome.verdict is not Verdict.AC:
            yield Finding(solver, case.outcome.case, case.outcome.verdict, case.outcome.message)


def _stage(store: FileStore, outcome: Outcome, path: Path) -> Path:
    assert outcome.output is not None
    with store.open(outcome.output) as source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    return path


def _unusable(reference: Path, staged: Sequence[Case], store: FileStore) -> Iterator[Finding]:
    """Outputs that, read back as text, the reference itself would not match."""
    for case in staged:
        if fault := _fault_of(case, store):
            text = f"prints {fault}; if it should, set `binary: true` in problem.yaml"
            yield Finding(reference, case.name, Verdict.WA, text)


def _fault_of(case: Case, store: FileStore) -> str | None:
    with case.answer.open("rb") as output:
        if case.is_text and (line := first_line_not_text(output)):
            return f"a NUL or bytes that are not UTF-8 on line {line}"
        output.seek(0)
        with store.open(store.add_path(case.answer, case.is_text)) as answer:
            differs = compare(answer, output, case.comparison)
    return "a byte order mark or CR line ends" if differs else None


def _cross_check(
    judge: Judge, problem: Problem, solvers: Sequence[Path], progress: Progress
) -> tuple[list[Finding], list[Path]]:
    """Also returns the solvers that gave some answer."""
    findings, answered = [], []
    entries: dict[Path, Entry] = {}
    for path in solvers:
        try:
            entries[path] = Entry(problem, read_submission(path, judge.languages), owner=str(path))
        except InputError as error:
            verdict = Verdict.JE if is_unreadable(error) else Verdict.CE
            findings.append(Finding(path, None, verdict, error.mistakes[0].text))
    for path, result in zip(entries, judge.results(entries.values(), progress), strict=True):
        findings += _findings(path, result)
        if any(case.outcome.verdict in (Verdict.AC, Verdict.WA) for case in result.cases):
            answered.append(path)
    return findings, answered


def _change(old: Case, new: Case) -> Change | None:
    is_new = not old.answer.exists()
    with _as_read(old) as before, _as_read(new) as after:
        if not is_new and first_difference(chunks(before), chunks(after)) is None:
            return None
        before.seek(0)
        after.seek(0)
        return Change(old.name, is_new, short_diff(before, after))


@contextmanager
def _as_read(case: Case) -> Iterator[BinaryIO]:
    """A copy of the answer as judging would read it, or an empty one if there is none.

    Not from the file store, which would go on looking for the old content in a rewritten file.
    """
    with tempfile.TemporaryFile() as copy:
        if case.answer.exists():
            try:
                answer = case.answer.open("rb")
            except OSError as error:
                raise unreadable(case.answer, error) from error
            with answer:
                copy.writelines(clean_chunks(answer) if case.is_text else chunks(answer))
        copy.seek(0)
        yield copy


def _write(problem: Problem, staged: Sequence[Case], changes: Sequence[Change]) -> None:
    names = {change.case for change in changes}
    cases = tuple(problem.root.cases())
    files = {case.answer.resolve() for case in cases if case.name in names}
    # A link to an answer that changes would change with it, so it gets a file of its own.
    sources = {
        old.answer: new.answer
        for old, new in zip(cases, staged, strict=True)
        if old.name in names or (old.answer.is_symlink() and old.answer.resolve() in files)
    }
    try:
        replace_all(sources)
    except OSError as error:
        text = f"the answers cannot be written, and none was changed: {error.strerror}"
        raise InputError.at(problem.directory, text) from error
