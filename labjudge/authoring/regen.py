"""Rebuilds a problem's answers from its reference: all of them, or none."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from labjudge.authoring.diff import short_diff
from labjudge.cache.files import FileStore
from labjudge.fileio.atomic import replace_all
from labjudge.fileio.text import is_plain_text
from labjudge.formats.native.solvers import find_cross_checks
from labjudge.formats.submissions import read_submission
from labjudge.judging.compare import compare
from labjudge.judging.judge import Entry, Judge, Progress
from labjudge.model.errors import InputError
from labjudge.model.problem import Case, Group, Problem
from labjudge.model.result import Outcome, Result
from labjudge.model.stored import Blob
from labjudge.model.verdict import Verdict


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

        solvers = find_cross_checks(problem, judge.languages)
        findings = list(_cross_check(judge, _flat(problem, staged), solvers, progress))
        errors = tuple(finding for finding in findings if finding.verdict is Verdict.WA)
        warnings = tuple(finding for finding in findings if finding.verdict is not Verdict.WA)

        changed = {
            old.name: (old, new)
            for old, new in zip(cases, staged, strict=True)
            if _as_read(judge.files, old) != _as_read(judge.files, new)
        }
        changes = tuple(_change(judge.files, old, new) for old, new in changed.values())
        should_write = write and bool(changed) and not errors
        if should_write:
            _write({old.answer: new.answer for old, new in changed.values()}, problem)
    return Regenerated(problem, changes, errors, warnings, tuple(solvers), should_write)


def _flat(problem: Problem, cases: Sequence[Case]) -> Problem:
    """Every case runs whatever fails, and the jury may use any language."""
    rules = replace(problem.build_rules, languages=None)
    return replace(problem, root=Group("", tuple(cases), None), build_rules=rules)


def _findings(solver: Path, result: Result) -> Iterator[Finding]:
    if result.message:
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
        with (
            case.answer.open("rb") as output,
            store.open(store.add_path(case.answer, case.is_text)) as answer,
        ):
            is_usable = not case.is_text or is_plain_text(output.read(4096))
            if not is_usable or compare(answer, output, case.comparison):
                text = (
                    "prints NULs, a byte order mark or CR line ends; "
                    "if it should, set `binary: true` in problem.yaml"
                )
                yield Finding(reference, case.name, Verdict.WA, text)


def _cross_check(
    judge: Judge, problem: Problem, solvers: Sequence[Path], progress: Progress
) -> Iterator[Finding]:
    entries: dict[Path, Entry] = {}
    for path in solvers:
        try:
            entries[path] = Entry(problem, read_submission(path, judge.languages), owner=str(path))
        except InputError as error:
            yield Finding(path, None, Verdict.CE, error.mistakes[0].text)
    for path, result in zip(entries, judge.results(entries.values(), progress), strict=True):
        yield from _findings(path, result)


def _as_read(store: FileStore, case: Case) -> Blob | None:
    return store.add_path(case.answer, case.is_text) if case.answer.exists() else None


def _change(store: FileStore, old: Case, new: Case) -> Change:
    before, after = _as_read(store, old), _as_read(store, new)
    assert after is not None
    with store.open(before or store.add_bytes(b"")) as old_text, store.open(after) as new_text:
        return Change(old.name, before is None, short_diff(old_text, new_text))


def _write(sources: Mapping[Path, Path], problem: Problem) -> None:
    try:
        replace_all(sources)
    except OSError as error:
        text = f"the answers cannot be written, and none was changed: {error.strerror}"
        raise InputError.at(problem.directory, text) from error
